# SPDX-License-Identifier: BSD-3-Clause
nobase_api_HEADERS += %D%/core.h %D%/doorbell.h %D%/lock.h %D%/progress.h %D%/report.h %D%/sleep.h
libstarling_ompi_la_SOURCES += %D%/core.c %D%/doorbell.c \
	%D%/lock.c %D%/progress.c %D%/sleep.c %D%/wait.c
libstarling_ompi_la_SOURCES += %D%/thread.c %D%/thread.h
libstarling_ompi_la_SOURCES += %D%/outside.h
