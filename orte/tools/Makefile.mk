# SPDX-License-Identifier: BSD-3-Clause
# Exported, so that debuggers find the symbols in a stripped program too.
mpir_sources = %D%/common/mpir.c %D%/common/mpir.h
# Debuggers learn the table's layout from its debug information.
mpir_cflags = $(AM_CFLAGS) -g
mpir_ldflags = -Wl,--export-dynamic-symbol='MPIR_*'

bin_PROGRAMS += %D%/orterun/orterun
%C%_orterun_orterun_SOURCES = %D%/orterun/main.c $(mpir_sources)
%C%_orterun_orterun_CFLAGS = $(mpir_cflags)
%C%_orterun_orterun_LDFLAGS = $(bin_ldflags) $(mpir_ldflags)
%C%_orterun_orterun_LDADD = $(launch_lib)

INSTALL_HOOKS += install-mpirun
UNINSTALL_HOOKS += uninstall-mpirun

install-mpirun:
	ln -sf orterun$(EXEEXT) "$(DESTDIR)$(bindir)/mpirun$(EXEEXT)"
	ln -sf orterun$(EXEEXT) "$(DESTDIR)$(bindir)/mpiexec$(EXEEXT)"

uninstall-mpirun:
	rm -f "$(DESTDIR)$(bindir)/mpirun$(EXEEXT)" "$(DESTDIR)$(bindir)/mpiexec$(EXEEXT)"

command_sources = %D%/common/command.c %D%/common/command.h
table_sources = %D%/common/table.c %D%/common/table.h

bin_PROGRAMS += orte-clean
orte_clean_SOURCES = %D%/orte-clean/main.c $(command_sources)
orte_clean_LDFLAGS = $(bin_ldflags)
orte_clean_LDADD = $(launch_lib)

bin_PROGRAMS += orte-ctl
orte_ctl_SOURCES = %D%/orte-ctl/main.c $(command_sources)
orte_ctl_LDFLAGS = $(bin_ldflags)
orte_ctl_LDADD = $(launch_lib)

bin_PROGRAMS += orte-dvm
orte_dvm_SOURCES = %D%/orte-dvm/main.c
orte_dvm_LDFLAGS = $(bin_ldflags)
orte_dvm_LDADD = $(launch_lib)

bin_PROGRAMS += orte-iof
orte_iof_SOURCES = %D%/orte-iof/main.c $(command_sources)
orte_iof_LDFLAGS = $(bin_ldflags)
orte_iof_LDADD = $(launch_lib)

bin_PROGRAMS += orte-ps
orte_ps_SOURCES = %D%/orte-ps/main.c $(command_sources) $(table_sources)
orte_ps_LDFLAGS = $(bin_ldflags)
orte_ps_LDADD = $(launch_lib)

bin_PROGRAMS += orte-submit
orte_submit_SOURCES = %D%/orte-submit/main.c $(mpir_sources)
orte_submit_CFLAGS = $(mpir_cflags)
orte_submit_LDFLAGS = $(bin_ldflags) $(mpir_ldflags)
orte_submit_LDADD = $(launch_lib)

bin_PROGRAMS += orte-top
orte_top_SOURCES = %D%/orte-top/main.c $(command_sources) $(table_sources)
orte_top_LDFLAGS = $(bin_ldflags)
orte_top_LDADD = $(launch_lib)
bin_PROGRAMS += %D%/orted/orted
%C%_orted_orted_SOURCES = %D%/orted/main.c
%C%_orted_orted_LDFLAGS = $(bin_ldflags)
%C%_orted_orted_LDADD = $(launch_lib)
