# SPDX-License-Identifier: BSD-3-Clause
AM_CPPFLAGS += -DOMPI_NO_PROTOTYPES
include_HEADERS = ompi/include/mpi.h ompi/include/mpi_constants.h
nobase_api_HEADERS += %D%/counts.h %D%/handle.h
