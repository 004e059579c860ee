# SPDX-License-Identifier: BSD-3-Clause
nobase_api_HEADERS += %D%/group.h
libstarling_ompi_la_SOURCES += %D%/calls.c %D%/calls.h %D%/group.c %D%/ranges.h %D%/search.c
api_tables += %D%/group.api
