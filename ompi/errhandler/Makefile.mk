# SPDX-License-Identifier: BSD-3-Clause
nobase_api_HEADERS += %D%/code.h %D%/errhandler.h
libstarling_ompi_la_SOURCES += %D%/code.c %D%/errhandler.c
api_tables += %D%/errhandler.api
