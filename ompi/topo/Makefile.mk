# SPDX-License-Identifier: BSD-3-Clause
nobase_api_HEADERS += %D%/topo.h
libstarling_ompi_la_SOURCES += %D%/build.h %D%/calls.h %D%/cart.c %D%/dims.c \
	%D%/dist_graph.c %D%/graph.c %D%/topo.c
api_tables += %D%/topo.api
