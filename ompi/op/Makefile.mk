# SPDX-License-Identifier: BSD-3-Clause
libstarling_ompi_la_SOURCES += %D%/calls.h %D%/kernels.c %D%/kernels.h %D%/op.c %D%/reducer.c
nobase_api_HEADERS += %D%/op.h
api_tables += %D%/op.api
