# SPDX-License-Identifier: BSD-3-Clause
nobase_api_HEADERS += %D%/machine.h %D%/ras.h
libstarling_launch_la_SOURCES += %D%/base/allocation.c %D%/base/local.c %D%/base/local.h \
	%D%/base/machine.c %D%/base/select.c

mca_LTLIBRARIES += %D%/mca_ras_hostfile.la
%C%_mca_ras_hostfile_la_SOURCES = %D%/hostfile/hostfile.c
%C%_mca_ras_hostfile_la_LDFLAGS = $(mca_ldflags)
%C%_mca_ras_hostfile_la_LIBADD = $(launch_lib)

mca_LTLIBRARIES += %D%/mca_ras_pbs.la
%C%_mca_ras_pbs_la_SOURCES = %D%/pbs/pbs.c
%C%_mca_ras_pbs_la_LDFLAGS = $(mca_ldflags)
%C%_mca_ras_pbs_la_LIBADD = $(launch_lib)

mca_LTLIBRARIES += %D%/mca_ras_slurm.la
%C%_mca_ras_slurm_la_SOURCES = %D%/slurm/slurm.c
%C%_mca_ras_slurm_la_LDFLAGS = $(mca_ldflags)
%C%_mca_ras_slurm_la_LIBADD = $(launch_lib)
