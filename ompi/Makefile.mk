# SPDX-License-Identifier: BSD-3-Clause
lib_LTLIBRARIES += libstarling-ompi.la
libstarling_ompi_la_LDFLAGS = $(lib_ldflags) -release $(VERSION)
libstarling_ompi_la_LIBADD = $(orte_lib)
libstarling_ompi_la_SOURCES =

# Each folder adds its part of the API table.
api_tables =

include %D%/runtime/Makefile.mk
include %D%/instance/Makefile.mk
include %D%/errhandler/Makefile.mk
include %D%/info/Makefile.mk
include %D%/attribute/Makefile.mk
include %D%/group/Makefile.mk
include %D%/communicator/Makefile.mk
include %D%/topo/Makefile.mk
include %D%/datatype/Makefile.mk
include %D%/op/Makefile.mk
include %D%/progress/Makefile.mk
include %D%/hang/Makefile.mk
include %D%/request/Makefile.mk
include %D%/p2p/Makefile.mk
include %D%/mca/btl/Makefile.mk
include %D%/mca/coll/Makefile.mk
include %D%/dpm/Makefile.mk
include %D%/win/Makefile.mk
include %D%/mca/osc/Makefile.mk
include %D%/io/Makefile.mk
include %D%/mpit/Makefile.mk
include %D%/mpi/Makefile.mk
include %D%/fortran/Makefile.mk
include %D%/tools/Makefile.mk
