# SPDX-License-Identifier: BSD-3-Clause
libstarling_orte_la_SOURCES += %D%/base/servers.c
nobase_api_HEADERS += %D%/pmi.h
