dnl SPDX-License-Identifier: BSD-3-Clause
dnl Decide whether to build the Fortran bindings, and set fortran_summary to say so.
AC_DEFUN([STARLING_FORTRAN], [
AC_ARG_ENABLE([fortran], [AS_HELP_STRING([--disable-fortran], [do not build the Fortran bindings])])
have_fortran=no
AS_IF([test "$enable_fortran" != no && test -n "$FC" && test "$FC" != no], [
    AC_MSG_CHECKING([whether $FC is gfortran 12 or later, with the usual sizes])
    AC_LANG_PUSH([Fortran])
    AC_COMPILE_IFELSE([[
      use iso_c_binding
      integer, parameter :: a = 1 / merge(1, 0, c_intptr_t == 8)
      integer, parameter :: b = 1 / merge(1, 0, kind(0) + kind(0.) == 8)
      end]], [
        AS_IF([printf '#if __GNUC__ < 12 || !__GFORTRAN__\n#error\n#endif\n' |
               $FC -E -x f95-cpp-input - >/dev/null 2>&1], [have_fortran=yes])])
    AC_LANG_POP([Fortran])
    AC_MSG_RESULT([$have_fortran])])
AS_IF([test "$have_fortran" = yes], [
    fortran_summary=$FC
    AC_DEFINE_UNQUOTED([OPAL_FC_DESCRIPTORS],
                       ["$($FC -print-file-name=include/ISO_Fortran_binding.h)"],
                       [The header for descriptors, which the C compiler may not find by itself.])
    AC_DEFINE_UNQUOTED([OPAL_FC], ["$FC"], [The compiler that mpifort runs, if there is one.])],
    [fortran_summary="no bindings: they need gfortran 12 or later, on a 64-bit machine"])
AS_IF([test "$enable_fortran" = no], [fortran_summary="no bindings, as asked"])
AS_IF([test "$enable_fortran$have_fortran" = yesno], [AC_MSG_ERROR([Fortran: $fortran_summary])])
AM_CONDITIONAL([HAVE_FORTRAN], [test "$have_fortran" = yes])
])
