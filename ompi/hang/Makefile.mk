# SPDX-License-Identifier: BSD-3-Clause
libstarling_ompi_la_SOURCES += %D%/excuse.c %D%/explain.c %D%/explain.h
nobase_api_HEADERS += %D%/excuse.h
