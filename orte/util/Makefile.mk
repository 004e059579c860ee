# SPDX-License-Identifier: BSD-3-Clause
nobase_api_HEADERS += %D%/comm/comm.h

libstarling_orte_la_SOURCES += %D%/fold.c %D%/fold.h
libstarling_launch_la_SOURCES += %D%/comm/attach.c %D%/comm/client.c %D%/comm/client.h \
	%D%/comm/find.c %D%/comm/protocol.c %D%/comm/protocol.h %D%/comm/queries.c %D%/comm/server.c \
	%D%/comm/server.h %D%/comm/spawn.c %D%/signals.c %D%/signals.h %D%/submit.c %D%/submit.h

toolconfigdir = $(libdir)/pkgconfig
toolconfig_DATA = %D%/comm/starling-tool.pc
