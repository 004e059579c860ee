# SPDX-License-Identifier: BSD-3-Clause
lib_LTLIBRARIES += libstarling-opal.la
libstarling_opal_la_LDFLAGS = $(lib_ldflags) -release $(VERSION)
libstarling_opal_la_LIBADD = $(EVENT_LIBS) -lltdl
libstarling_opal_la_SOURCES = \
	%D%/dss/dss.c \
	%D%/event/loop.c \
	%D%/mca/base/catalog.c \
	%D%/mca/base/compat.c \
	%D%/mca/base/compat.h \
	%D%/mca/base/framework.c \
	%D%/mca/base/lock.h \
	%D%/mca/base/param.c \
	%D%/mca/base/plugin.c \
	%D%/mca/base/plugin.h \
	%D%/mca/base/sources.c \
	%D%/mca/hardware/base/select.c \
	%D%/net/net.c \
	%D%/util/error.c \
	%D%/util/lines.c \
	%D%/util/log.c \
	%D%/util/memory.c \
	%D%/util/name.c \
	%D%/util/namespaces.h \
	%D%/util/parse.c \
	%D%/util/path.c \
	%D%/util/quote.c \
	%D%/util/shm.c \
	%D%/util/siphash.c \
	%D%/util/siphash.h \
	%D%/util/strv.c

nobase_api_HEADERS += \
	%D%/dss/dss.h \
	%D%/event/loop.h \
	%D%/mca/base/catalog.h \
	%D%/mca/base/mca.h \
	%D%/mca/base/param.h \
	%D%/mca/hardware/hardware.h \
	%D%/net/net.h \
	%D%/topo/topo.h \
	%D%/util/clock.h \
	%D%/util/compiler.h \
	%D%/util/copy.h \
	%D%/util/error.h \
	%D%/util/hash.h \
	%D%/util/log.h \
	%D%/util/memory.h \
	%D%/util/name.h \
	%D%/util/path.h \
	%D%/util/shm.h \
	%D%/util/strv.h \
	%D%/util/text.h

lib_LTLIBRARIES += libstarling-topo.la
libstarling_topo_la_LDFLAGS = $(lib_ldflags) -release $(VERSION)
libstarling_topo_la_LIBADD = $(opal_lib) $(HWLOC_LIBS)
libstarling_topo_la_SOURCES = %D%/topo/locality.c %D%/topo/topo.c

mca_LTLIBRARIES += %D%/mca/hardware/mca_hardware_hwloc.la
%C%_mca_hardware_mca_hardware_hwloc_la_SOURCES = %D%/mca/hardware/hwloc/hwloc.c
%C%_mca_hardware_mca_hardware_hwloc_la_LDFLAGS = $(mca_ldflags)
%C%_mca_hardware_mca_hardware_hwloc_la_LIBADD = $(topo_lib) $(opal_lib)
