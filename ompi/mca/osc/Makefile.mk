# SPDX-License-Identifier: BSD-3-Clause
nobase_api_HEADERS += %D%/osc.h
libstarling_ompi_la_SOURCES += %D%/base/apply.c %D%/base/select.c

mca_LTLIBRARIES += %D%/mca_osc_sm.la
%C%_mca_osc_sm_la_SOURCES = %D%/sm/atomic.c %D%/sm/errand.c %D%/sm/lock.c %D%/sm/remote.c \
	%D%/sm/sm.c %D%/sm/sm.h %D%/sm/tray.c
%C%_mca_osc_sm_la_LDFLAGS = $(mca_ldflags)
%C%_mca_osc_sm_la_LIBADD = $(ompi_lib)

mca_LTLIBRARIES += %D%/mca_osc_am.la
%C%_mca_osc_am_la_SOURCES = %D%/am/am.c %D%/am/am.h %D%/am/check.c %D%/am/flight.c \
	%D%/am/issue.c %D%/am/layout.c %D%/am/serve.c %D%/am/sync.c
%C%_mca_osc_am_la_LDFLAGS = $(mca_ldflags)
%C%_mca_osc_am_la_LIBADD = $(ompi_lib)
