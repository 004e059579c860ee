dnl SPDX-License-Identifier: BSD-3-Clause
AC_PREREQ([2.69])
AC_INIT([Starling MPI], [0.1.0], [], [starling-mpi])
AC_CONFIG_AUX_DIR([config/aux])
AC_CONFIG_MACRO_DIRS([config])
AC_CONFIG_HEADERS([opal/config.h])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
AC_PROG_FC([gfortran])
STARLING_SANITIZER
AM_PROG_AR
AC_PROG_LN_S
LT_INIT([disable-static dlopen])
STARLING_NO_ABSOLUTE_RPATH
AM_CONDITIONAL([CROSS_COMPILING], [test "$cross_compiling" = yes])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

PKG_PROG_PKG_CONFIG
STARLING_REQUIRE([EVENT], [libevent_core >= 2.1 libevent_pthreads], [libevent-dev])
STARLING_REQUIRE([TLS], [libevent_openssl openssl >= 1.1.1], [libevent-dev libssl-dev])
dnl pkg-config adds the whole of libevent, which would be loaded beside its core as a second copy.
EVENT_LIBS=$(echo "$EVENT_LIBS " | sed 's/-levent //')
TLS_LIBS=$(echo "$TLS_LIBS " | sed 's/-levent //')
STARLING_REQUIRE([HWLOC], [hwloc >= 2.1], [libhwloc-dev])
STARLING_REQUIRE([PMIX], [pmix >= 4.2], [libpmix-dev])
AC_CHECK_LIB([ltdl], [lt_dlopenadvise], [:], [STARLING_MISSING([libltdl], [libltdl-dev])])
AC_CHECK_HEADER([uthash.h], [], [STARLING_MISSING([uthash.h], [uthash-dev])])
AM_PATH_PYTHON([3.9], [], [STARLING_MISSING([Python 3.9 or later], [python3])])
AS_IF([test -n "$starling_missing"], [AC_MSG_ERROR([these are missing:$starling_missing])])

AC_ARG_WITH([libfabric], [AS_HELP_STRING([--without-libfabric], [do not build btl/ofi])])
have_fabric=no
AS_IF([test "$with_libfabric" != no],
      [PKG_CHECK_MODULES([FABRIC], [libfabric >= 1.9], [have_fabric=yes], [:])])
AS_IF([test "$with_libfabric$have_fabric" = yesno],
      [AC_MSG_ERROR([libfabric is missing (Debian: libfabric-dev)])])
AM_CONDITIONAL([HAVE_FABRIC], [test "$have_fabric" = yes])

STARLING_FORTRAN

AC_ARG_VAR([CHECKED_TESTS], [the files or folders of tests that "make check" runs (default: all)])

STARLING_RELATIVE([OPAL_BIN_TO_LIB], [$bindir], [$libdir])
STARLING_RELATIVE([OPAL_LIB_TO_PREFIX], [$libdir], [$prefix])
STARLING_RELATIVE([OPAL_LIB_TO_BIN], [$libdir], [$bindir])
STARLING_RELATIVE([OPAL_LIB_TO_INCLUDE], [$libdir], [$includedir])
STARLING_RELATIVE([OPAL_LIB_TO_SYSCONF], [$libdir], [$sysconfdir])
STARLING_RELATIVE([OPAL_LIB_TO_MAN], [$libdir], [$mandir])
STARLING_RELATIVE([OPAL_DATA_TO_LIB], [$datadir], [$libdir])

version_of() { $PKG_CONFIG --modversion "$1"; }
fabric_version=$(test "$have_fabric" = yes && version_of libfabric || echo none)
AC_DEFINE_UNQUOTED([OPAL_ARCH], ["$host"], [The architecture that this build is for.])
AC_DEFINE_UNQUOTED([OPAL_CC], ["$CC"], [The compiler that mpicc runs.])
AC_DEFINE_UNQUOTED([OPAL_CXX], ["$CXX"], [The compiler that mpicxx runs.])
AC_DEFINE_UNQUOTED([OPAL_HWLOC_VERSION], ["$(version_of hwloc)"], [For ompi_info.])
AC_DEFINE_UNQUOTED([OPAL_PMIX_VERSION], ["$(version_of pmix)"], [For ompi_info.])
AC_DEFINE_UNQUOTED([OPAL_FABRIC_VERSION], ["$fabric_version"], [For ompi_info.])

AC_CONFIG_FILES([Makefile
                 modulefile:contrib/modulefile.in
                 orte/util/comm/starling-tool.pc:orte/util/comm/tool.pc.in
                 ompi/tools/wrappers/starling-mpi.pc:ompi/tools/wrappers/mpi.pc.in
                 ompi/tools/wrappers/starling-fort.pc:ompi/tools/wrappers/fort.pc.in
                 ompi/tools/wrappers/starling-mca.pc:ompi/tools/wrappers/mca.pc.in])
AC_OUTPUT

cat <<END

$PACKAGE_STRING
  prefix      $prefix
  compiler    $CC $CFLAGS
  Fortran     $fortran_summary
  libevent    $(version_of libevent_core)
  hwloc       $(version_of hwloc)
  OpenPMIx    $(version_of pmix)
  OpenSSL     $(version_of openssl)
  libfabric   $fabric_version
END
