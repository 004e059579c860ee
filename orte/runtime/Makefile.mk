# SPDX-License-Identifier: BSD-3-Clause
libstarling_orte_la_SOURCES += %D%/protocol.c %D%/session.c %D%/settings.c %D%/wording.c \
	%D%/wording.h
libstarling_launch_la_SOURCES += %D%/child.c %D%/control.c %D%/daemon.c %D%/environment.c \
	%D%/hnp.c %D%/job.c %D%/keeper.c %D%/launch.c %D%/names.c %D%/proc.c %D%/state.c %D%/survey.c
libstarling_launch_la_SOURCES += %D%/crew.c %D%/crew.h

nobase_api_HEADERS += \
	%D%/child.h \
	%D%/daemon.h \
	%D%/hnp.h \
	%D%/job.h \
	%D%/protocol.h \
	%D%/session.h \
	%D%/settings.h \
	%D%/state.h \
	%D%/survey.h
