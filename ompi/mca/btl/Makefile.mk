# SPDX-License-Identifier: BSD-3-Clause
nobase_api_HEADERS += %D%/btl.h
libstarling_ompi_la_SOURCES += %D%/base/base.h %D%/base/copy.h \
	%D%/base/backlog.c %D%/base/copy.c %D%/base/select.c %D%/base/self.c

mca_LTLIBRARIES += %D%/mca_btl_sm.la
%C%_mca_btl_sm_la_SOURCES = %D%/sm/segment.h %D%/sm/sm.h \
	%D%/sm/receive.c %D%/sm/send.c %D%/sm/sm.c
%C%_mca_btl_sm_la_LDFLAGS = $(mca_ldflags)
%C%_mca_btl_sm_la_LIBADD = $(ompi_lib)

libstarling_ompi_la_SOURCES += %D%/base/fallback.c %D%/base/network.h %D%/base/network.c

mca_LTLIBRARIES += %D%/mca_btl_tcp.la
%C%_mca_btl_tcp_la_SOURCES = %D%/tcp/tcp.h %D%/tcp/connection.c %D%/tcp/dial.c \
	%D%/tcp/greeting.c %D%/tcp/listen.c %D%/tcp/receive.c %D%/tcp/send.c %D%/tcp/tcp.c
%C%_mca_btl_tcp_la_LDFLAGS = $(mca_ldflags)
%C%_mca_btl_tcp_la_LIBADD = $(ompi_lib)

if HAVE_FABRIC
mca_LTLIBRARIES += %D%/mca_btl_ofi.la
%C%_mca_btl_ofi_la_SOURCES = %D%/ofi/fabric.h %D%/ofi/ofi.h \
	%D%/ofi/fabric.c %D%/ofi/ofi.c %D%/ofi/receive.c %D%/ofi/send.c
%C%_mca_btl_ofi_la_CPPFLAGS = $(AM_CPPFLAGS) $(FABRIC_CFLAGS)
%C%_mca_btl_ofi_la_LDFLAGS = $(mca_ldflags)
%C%_mca_btl_ofi_la_LIBADD = $(ompi_lib) $(FABRIC_LIBS)
endif
