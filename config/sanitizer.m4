dnl SPDX-License-Identifier: BSD-3-Clause
dnl --enable-sanitizer=LIST. The flags become part of the compilers' commands, so that mpicc and the
dnl other wrappers give them to programs too: a sanitized library needs a sanitized program.
AC_DEFUN([STARLING_SANITIZER], [
AC_ARG_ENABLE([sanitizer], [AS_HELP_STRING([--enable-sanitizer=LIST],
    [build with -fsanitize=LIST: address,undefined (the default) or thread])])
AS_CASE([$enable_sanitizer], [yes], [enable_sanitizer=address,undefined], [no], [enable_sanitizer=])
AS_IF([test -n "$enable_sanitizer"], [
    sanitizer_flags="-fsanitize=$enable_sanitizer -fno-sanitize-recover=all -fno-omit-frame-pointer"
    CC="$CC $sanitizer_flags"
    CXX="$CXX $sanitizer_flags"
    FC=${FC:+$FC $sanitizer_flags}
    dnl clang links its run-time support into programs only.
    LDFLAGS="$LDFLAGS -Wl,-z,undefs"
    AC_MSG_CHECKING([whether $CC links])
    AC_LINK_IFELSE([AC_LANG_PROGRAM], [AC_MSG_RESULT([yes])],
                   [AC_MSG_ERROR([the compiler cannot build with -fsanitize=$enable_sanitizer])])])
AC_DEFINE_UNQUOTED([OPAL_SANITIZERS], ["$enable_sanitizer"], [What this build is checked by.])
])
