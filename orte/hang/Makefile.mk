# SPDX-License-Identifier: BSD-3-Clause
libstarling_orte_la_SOURCES += \
	%D%/hang.h \
	%D%/picture.c \
	%D%/picture.h \
	%D%/rank.c \
	%D%/rank.h \
	%D%/stacks.c \
	%D%/sweep.c \
	%D%/verdict.c \
	%D%/wait.c \
	%D%/watch.c

nobase_api_HEADERS += %D%/verdict.h %D%/wait.h
