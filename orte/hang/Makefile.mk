# SPDX-License-Identifier: BSD-3-Clause
libstarling_orte_la_SOURCES += %D%/picture.c %D%/picture.h %D%/rank.c %D%/rank.h %D%/verdict.c \
	%D%/wait.c
libstarling_launch_la_SOURCES += %D%/hang.h %D%/stacks.c %D%/sweep.c %D%/watch.c

nobase_api_HEADERS += %D%/verdict.h %D%/wait.h
