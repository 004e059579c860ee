# SPDX-License-Identifier: BSD-3-Clause
libstarling_orte_la_SOURCES += %D%/base/client.c %D%/base/select.c
nobase_api_HEADERS += %D%/base/client.h %D%/ess.h

mca_LTLIBRARIES += %D%/mca_ess_env.la
%C%_mca_ess_env_la_SOURCES = %D%/env/env.c
%C%_mca_ess_env_la_LDFLAGS = $(mca_ldflags)
%C%_mca_ess_env_la_LIBADD = $(orte_lib)

mca_LTLIBRARIES += %D%/mca_ess_singleton.la
%C%_mca_ess_singleton_la_SOURCES = %D%/singleton/singleton.c
%C%_mca_ess_singleton_la_LDFLAGS = $(mca_ldflags)
%C%_mca_ess_singleton_la_LIBADD = $(orte_lib)

libstarling_orte_la_SOURCES += %D%/base/foreign.c
nobase_api_HEADERS += %D%/base/foreign.h

mca_LTLIBRARIES += %D%/mca_ess_pmi.la
%C%_mca_ess_pmi_la_SOURCES = %D%/pmi/link.c %D%/pmi/link.h %D%/pmi/pmi.c
%C%_mca_ess_pmi_la_LDFLAGS = $(mca_ldflags)
%C%_mca_ess_pmi_la_LIBADD = $(orte_lib)

mca_LTLIBRARIES += %D%/mca_ess_pmix.la
%C%_mca_ess_pmix_la_SOURCES = %D%/pmix/pmix.c
%C%_mca_ess_pmix_la_CPPFLAGS = $(AM_CPPFLAGS) $(PMIX_CFLAGS)
%C%_mca_ess_pmix_la_LDFLAGS = $(mca_ldflags)
%C%_mca_ess_pmix_la_LIBADD = $(orte_lib) $(PMIX_LIBS)
