# SPDX-License-Identifier: BSD-3-Clause
libstarling_ompi_la_SOURCES += %D%/rte.c %D%/stall.c %D%/stall.h
nobase_api_HEADERS += %D%/rte.h
