# SPDX-License-Identifier: BSD-3-Clause
nobase_api_HEADERS += %D%/info.h
libstarling_ompi_la_SOURCES += %D%/info.c
api_tables += %D%/info.api
