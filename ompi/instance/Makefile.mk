# SPDX-License-Identifier: BSD-3-Clause
nobase_api_HEADERS += %D%/instance.h %D%/session.h
libstarling_ompi_la_SOURCES += %D%/environment.c %D%/environment.h %D%/instance.c %D%/pset.c \
	%D%/session.c
api_tables += %D%/instance.api
