# SPDX-License-Identifier: BSD-3-Clause
libstarling_ompi_la_SOURCES += \
	%D%/arrays.c %D%/arrays.h %D%/blocks.c %D%/blocks.h %D%/calls.h %D%/construct.c \
	%D%/cursor.c %D%/datatype.c %D%/decode.c %D%/elements.c %D%/external32.c %D%/external32.h \
	%D%/fortran.c %D%/listing.c %D%/loop.c %D%/named.c %D%/named.h %D%/pack.c %D%/recipe.c %D%/recipe.h \
	%D%/shape.c %D%/shape.h
nobase_api_HEADERS += %D%/cursor.h %D%/datatype.h %D%/loop.h
api_tables += %D%/construct.api %D%/datatype.api
