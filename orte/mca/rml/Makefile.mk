# SPDX-License-Identifier: BSD-3-Clause
libstarling_orte_la_SOURCES += \
	%D%/base/base.h \
	%D%/base/conduit.c \
	%D%/base/contact.c \
	%D%/base/link.c \
	%D%/base/receive.c \
	%D%/base/request.c \
	%D%/base/rml.c

nobase_api_HEADERS += %D%/component.h %D%/rml.h %D%/tags.h

mca_LTLIBRARIES += %D%/mca_rml_unix.la
%C%_mca_rml_unix_la_SOURCES = %D%/unix/unix.c
%C%_mca_rml_unix_la_LDFLAGS = $(mca_ldflags)
%C%_mca_rml_unix_la_LIBADD = $(orte_lib)

mca_LTLIBRARIES += %D%/mca_rml_tcp.la
%C%_mca_rml_tcp_la_SOURCES = %D%/tcp/tcp.c %D%/tcp/tls.c %D%/tcp/tls.h
%C%_mca_rml_tcp_la_CPPFLAGS = $(AM_CPPFLAGS) $(TLS_CFLAGS)
%C%_mca_rml_tcp_la_LDFLAGS = $(mca_ldflags)
%C%_mca_rml_tcp_la_LIBADD = $(orte_lib) $(TLS_LIBS)
