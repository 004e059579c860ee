# SPDX-License-Identifier: BSD-3-Clause
libstarling_ompi_la_SOURCES += %D%/access.h %D%/datarep.h %D%/domain.h %D%/file.h %D%/mapping.h \
	%D%/shared.h %D%/view.h %D%/access.c %D%/datarep.c %D%/direct.c %D%/domain.c %D%/exchange.c \
	%D%/file.c %D%/mapping.c %D%/shared.c %D%/view.c
api_tables += %D%/io.api
