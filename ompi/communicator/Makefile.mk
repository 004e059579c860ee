# SPDX-License-Identifier: BSD-3-Clause
nobase_api_HEADERS += %D%/communicator.h
libstarling_ompi_la_SOURCES += %D%/calls.h %D%/communicator.c %D%/create.c %D%/identity.c \
	%D%/identity.h %D%/inter.c %D%/join.c %D%/join.h \
	%D%/properties.c %D%/resource.c %D%/split.c
api_tables += %D%/communicator.api
libstarling_ompi_la_SOURCES += %D%/locality.h
