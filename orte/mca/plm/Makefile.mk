# SPDX-License-Identifier: BSD-3-Clause
libstarling_launch_la_SOURCES += %D%/base/agent.c %D%/base/base.h %D%/base/boot.c \
	%D%/base/plm.c
nobase_api_HEADERS += %D%/plm.h

mca_LTLIBRARIES += %D%/mca_plm_slurm.la
%C%_mca_plm_slurm_la_SOURCES = %D%/slurm/slurm.c
%C%_mca_plm_slurm_la_LDFLAGS = $(mca_ldflags)
%C%_mca_plm_slurm_la_LIBADD = $(launch_lib)

mca_LTLIBRARIES += %D%/mca_plm_ssh.la
%C%_mca_plm_ssh_la_SOURCES = %D%/ssh/ssh.c
%C%_mca_plm_ssh_la_LDFLAGS = $(mca_ldflags)
%C%_mca_plm_ssh_la_LIBADD = $(launch_lib)
