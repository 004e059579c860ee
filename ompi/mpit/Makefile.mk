# SPDX-License-Identifier: BSD-3-Clause
libstarling_ompi_la_SOURCES += %D%/event.h %D%/mpit.h \
	%D%/category.c %D%/cvar.c %D%/event.c %D%/mpit.c %D%/pvar.c
api_tables += %D%/mpit.api
