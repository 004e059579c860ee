# SPDX-License-Identifier: BSD-3-Clause
nobase_api_HEADERS += %D%/regions.h %D%/win.h
libstarling_ompi_la_SOURCES += %D%/access.c %D%/calls.h %D%/epoch.c %D%/memory.c \
	%D%/properties.c %D%/regions.c %D%/segment.c %D%/win.c
api_tables += %D%/win.api
