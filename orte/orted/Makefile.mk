# SPDX-License-Identifier: BSD-3-Clause
libstarling_launch_la_SOURCES += %D%/commands.c %D%/modex.c %D%/orted.h %D%/ranks.c
