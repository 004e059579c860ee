dnl SPDX-License-Identifier: BSD-3-Clause

dnl STARLING_MISSING(WHAT, DEBIAN-PACKAGE): note a missing requirement. All are named at the end.
AC_DEFUN([STARLING_MISSING], [starling_missing="$starling_missing
  $1 (Debian: $2)"])

dnl STARLING_REQUIRE(PREFIX, MODULES, DEBIAN-PACKAGE): a pkg-config package that must be there.
AC_DEFUN([STARLING_REQUIRE], [PKG_CHECK_MODULES([$1], [$2], [], [STARLING_MISSING([$2], [$3])])])

dnl STARLING_RELATIVE(NAME, FROM, TO): the path from one installation folder to another, as a
dnl make variable and a C string. Only such paths are built in, so an installed tree can move.
AC_DEFUN([STARLING_RELATIVE], [
    $1=$(test "$prefix" = NONE && prefix=$ac_default_prefix
         test "$exec_prefix" = NONE && exec_prefix=$prefix
         from=$2 to=$3
         for _ in 1 2 3; do eval "from=\"$from\" to=\"$to\""; done
         realpath -ms --relative-to="$from" "$to")
    AC_SUBST([$1])
    AC_DEFINE_UNQUOTED([$1], ["$$1"], [A path between two installation folders.])
])

dnl Keep libtool from writing absolute run paths, and so from linking again at install time.
AC_DEFUN([STARLING_NO_ABSOLUTE_RPATH], [
    hardcode_libdir_flag_spec=
    hardcode_libdir_flag_spec_FC=
    runpath_var=
    hardcode_into_libs=no
    hardcode_automatic=yes
    hardcode_automatic_FC=yes
])
