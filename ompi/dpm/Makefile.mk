# SPDX-License-Identifier: BSD-3-Clause
libstarling_ompi_la_SOURCES += %D%/dpm.h %D%/port.h %D%/socket.h %D%/strangers.h \
	%D%/accept.c %D%/connect.c %D%/dpm.c %D%/port_name.c %D%/socket.c %D%/spawn.c %D%/strangers.c
api_tables += %D%/dpm.api
