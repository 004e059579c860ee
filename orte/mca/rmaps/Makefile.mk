# SPDX-License-Identifier: BSD-3-Clause
nobase_api_HEADERS += %D%/map.h %D%/request.h %D%/rmaps.h
libstarling_orte_la_SOURCES += %D%/base/map.c
libstarling_launch_la_SOURCES += %D%/base/bind.c %D%/base/candidates.c %D%/base/cpus.c \
	%D%/base/draw.c %D%/base/internal.h %D%/base/map_job.c

mca_LTLIBRARIES += %D%/mca_rmaps_round_robin.la
%C%_mca_rmaps_round_robin_la_SOURCES = %D%/round_robin/round_robin.c
%C%_mca_rmaps_round_robin_la_LDFLAGS = $(mca_ldflags)
%C%_mca_rmaps_round_robin_la_LIBADD = $(launch_lib)

mca_LTLIBRARIES += %D%/mca_rmaps_rank_file.la
%C%_mca_rmaps_rank_file_la_SOURCES = %D%/rank_file/rank_file.c
%C%_mca_rmaps_rank_file_la_LDFLAGS = $(mca_ldflags)
%C%_mca_rmaps_rank_file_la_LIBADD = $(launch_lib)
