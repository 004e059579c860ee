# SPDX-License-Identifier: BSD-3-Clause
check-local: stage
	STARLING_BUILD="$(abs_builddir)" $(srcdir)/test/run $(CHECKED_TESTS)

# "make distcheck" is about the archive, so it runs only tests that depend on what was installed.
AM_DISTCHECK_CONFIGURE_FLAGS = CHECKED_TESTS='test/unit/opal test/mpi/environment \
	$(patsubst %,test/integration/test_%.py,abi fortran install mca wrappers)'

installcheck-local:
	"$(bindir)/mpicc" $(srcdir)/contrib/examples/pi.c -o installed-pi
	"$(bindir)/mpirun" -n 8 ./installed-pi | grep 'pi is about 3.14159'
CLEANFILES += installed-pi
