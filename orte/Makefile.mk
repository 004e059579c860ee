# SPDX-License-Identifier: BSD-3-Clause
# What a rank needs.
lib_LTLIBRARIES += libstarling-orte.la
libstarling_orte_la_LDFLAGS = $(lib_ldflags) -release $(VERSION)
libstarling_orte_la_LIBADD = $(opal_lib)
libstarling_orte_la_SOURCES =

# What only daemons, launchers and tools need.
lib_LTLIBRARIES += libstarling-launch.la
libstarling_launch_la_LDFLAGS = $(lib_ldflags) -release $(VERSION)
libstarling_launch_la_LIBADD = $(topo_lib) $(orte_lib)
libstarling_launch_la_SOURCES =

include %D%/runtime/Makefile.mk
include %D%/orted/Makefile.mk
include %D%/hang/Makefile.mk
include %D%/cmdline/Makefile.mk
include %D%/mca/rml/Makefile.mk
include %D%/mca/grpcomm/Makefile.mk
include %D%/mca/ess/Makefile.mk
include %D%/mca/iof/Makefile.mk
include %D%/mca/ras/Makefile.mk
include %D%/mca/rmaps/Makefile.mk
include %D%/mca/plm/Makefile.mk
include %D%/mca/pmi/Makefile.mk
include %D%/util/Makefile.mk
include %D%/tools/Makefile.mk
