# SPDX-License-Identifier: BSD-3-Clause
nobase_api_HEADERS += %D%/attribute.h
libstarling_ompi_la_SOURCES += %D%/attribute.c
