# SPDX-License-Identifier: BSD-3-Clause
nobase_api_HEADERS += %D%/request.h
libstarling_ompi_la_SOURCES += %D%/calls.h %D%/complete.c %D%/generalized.c %D%/request.c
api_tables += %D%/request.api
