# SPDX-License-Identifier: BSD-3-Clause
api_tables += %D%/coll.api
nobase_api_HEADERS += %D%/coll.h %D%/base/call.h %D%/base/component.h %D%/base/schedule.h
libstarling_ompi_la_SOURCES += %D%/base/arguments.c %D%/base/arguments.h %D%/base/base.h \
	%D%/base/inter.c %D%/base/movement.c %D%/base/parts.c %D%/base/reductions.c \
	%D%/base/rules.c %D%/base/schedule.c %D%/base/state.c

mca_LTLIBRARIES += %D%/mca_coll_tuned.la
%C%_mca_coll_tuned_la_SOURCES = %D%/tuned/exchange.c %D%/tuned/reduce.c %D%/tuned/rooted.c \
	%D%/tuned/rules.c %D%/tuned/tuned.h
%C%_mca_coll_tuned_la_LDFLAGS = $(mca_ldflags)
%C%_mca_coll_tuned_la_LIBADD = $(ompi_lib)

mca_LTLIBRARIES += %D%/mca_coll_sm.la
%C%_mca_coll_sm_la_SOURCES = %D%/sm/algorithms.c %D%/sm/meeting.c %D%/sm/meeting.h %D%/sm/pair.c \
	%D%/sm/place.c %D%/sm/place.h %D%/sm/rules.c %D%/sm/waking.c
%C%_mca_coll_sm_la_LDFLAGS = $(mca_ldflags)
%C%_mca_coll_sm_la_LIBADD = $(ompi_lib)

mca_LTLIBRARIES += %D%/mca_coll_hier.la
%C%_mca_coll_hier_la_SOURCES = %D%/hier/hier.c
%C%_mca_coll_hier_la_LDFLAGS = $(mca_ldflags)
%C%_mca_coll_hier_la_LIBADD = $(ompi_lib)
