# SPDX-License-Identifier: BSD-3-Clause
nobase_api_HEADERS += %D%/p2p.h %D%/peer.h
libstarling_ompi_la_SOURCES += %D%/calls.h %D%/context.h %D%/message.h %D%/queue.h \
	%D%/transfer.h \
	%D%/bsend.c %D%/context.c %D%/message.c %D%/partitioned.c %D%/peer.c %D%/probe.c \
	%D%/queue.c %D%/receive.c %D%/send.c %D%/sendrecv.c %D%/transfer.c
api_tables += %D%/p2p.api
