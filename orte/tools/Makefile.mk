# SPDX-License-Identifier: BSD-3-Clause
bin_PROGRAMS += %D%/orterun/orterun
%C%_orterun_orterun_SOURCES = %D%/orterun/main.c
%C%_orterun_orterun_LDFLAGS = $(bin_ldflags)
%C%_orterun_orterun_LDADD = $(orte_lib)

INSTALL_HOOKS += install-mpirun
UNINSTALL_HOOKS += uninstall-mpirun

install-mpirun:
	ln -sf orterun$(EXEEXT) "$(DESTDIR)$(bindir)/mpirun$(EXEEXT)"
	ln -sf orterun$(EXEEXT) "$(DESTDIR)$(bindir)/mpiexec$(EXEEXT)"

uninstall-mpirun:
	rm -f "$(DESTDIR)$(bindir)/mpirun$(EXEEXT)" "$(DESTDIR)$(bindir)/mpiexec$(EXEEXT)"
