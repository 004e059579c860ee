# SPDX-License-Identifier: BSD-3-Clause
nobase_api_HEADERS += %D%/instance.h %D%/session.h
libstarling_ompi_la_SOURCES += %D%/instance.c
