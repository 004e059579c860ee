# SPDX-License-Identifier: BSD-3-Clause
libstarling_ompi_la_SOURCES += \
	%D%/blocks.c %D%/blocks.h %D%/cursor.c %D%/loop.c %D%/named.c %D%/named.h \
	%D%/recipe.c %D%/recipe.h %D%/shape.c %D%/shape.h
nobase_api_HEADERS += %D%/cursor.h %D%/datatype.h %D%/loop.h
