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
