# SPDX-License-Identifier: BSD-3-Clause
libstarling_orte_la_SOURCES += %D%/base/modex.c %D%/base/select.c
libstarling_launch_la_SOURCES += %D%/base/collective.c
nobase_api_HEADERS += %D%/collective.h %D%/grpcomm.h %D%/modex.h %D%/tree.h

mca_LTLIBRARIES += %D%/mca_grpcomm_client.la
%C%_mca_grpcomm_client_la_SOURCES = %D%/client/client.c
%C%_mca_grpcomm_client_la_LDFLAGS = $(mca_ldflags)
%C%_mca_grpcomm_client_la_LIBADD = $(orte_lib)

mca_LTLIBRARIES += %D%/mca_grpcomm_tree.la
%C%_mca_grpcomm_tree_la_SOURCES = %D%/tree/tree.c
%C%_mca_grpcomm_tree_la_LDFLAGS = $(mca_ldflags)
%C%_mca_grpcomm_tree_la_LIBADD = $(launch_lib)
