# SPDX-License-Identifier: BSD-3-Clause
libstarling_orte_la_SOURCES += %D%/base/wire.c
libstarling_launch_la_SOURCES += %D%/base/servers.c %D%/base/services.c
nobase_api_HEADERS += %D%/base/services.h %D%/base/wire.h %D%/pmi.h

mca_LTLIBRARIES += %D%/mca_pmi_pmi1.la
%C%_mca_pmi_pmi1_la_SOURCES = %D%/pmi1/commands.c %D%/pmi1/pmi1.c %D%/pmi1/pmi1.h %D%/pmi1/space.c
%C%_mca_pmi_pmi1_la_LDFLAGS = $(mca_ldflags)
%C%_mca_pmi_pmi1_la_LIBADD = $(launch_lib)

mca_LTLIBRARIES += %D%/mca_pmi_pmix.la
%C%_mca_pmi_pmix_la_SOURCES = %D%/pmix/host.h %D%/pmix/pmix.c %D%/pmix/relay.c %D%/pmix/relay.h
%C%_mca_pmi_pmix_la_SOURCES += %D%/pmix/caller.c %D%/pmix/caller.h
%C%_mca_pmi_pmix_la_CPPFLAGS = $(AM_CPPFLAGS) $(PMIX_CFLAGS)
%C%_mca_pmi_pmix_la_LDFLAGS = $(mca_ldflags)
%C%_mca_pmi_pmix_la_LIBADD = $(launch_lib) -ldl

# What pmi/pmix loads for its first client.
lib_LTLIBRARIES += libstarling-pmix.la
libstarling_pmix_la_SOURCES = %D%/pmix/clients.c %D%/pmix/dynamic.c %D%/pmix/exchange.c \
	%D%/pmix/jobs.c %D%/pmix/server.c %D%/pmix/server.h
libstarling_pmix_la_CPPFLAGS = $(AM_CPPFLAGS) $(PMIX_CFLAGS)
libstarling_pmix_la_LDFLAGS = $(lib_ldflags) -module -avoid-version
libstarling_pmix_la_LIBADD = $(launch_lib) $(PMIX_LIBS)
