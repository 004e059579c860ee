# SPDX-License-Identifier: BSD-3-Clause
lib_LTLIBRARIES += libstarling-opal.la
libstarling_opal_la_LDFLAGS = $(lib_ldflags) -release $(VERSION)
libstarling_opal_la_LIBADD = $(EVENT_LIBS) $(HWLOC_LIBS) -lltdl
libstarling_opal_la_SOURCES = \
	%D%/util/error.c

nobase_api_HEADERS += \
	%D%/util/compiler.h \
	%D%/util/error.h
