# SPDX-License-Identifier: BSD-3-Clause
fortran_generator = %D%/bindings.py %D%/constants.py %D%/interfaces.py %D%/procedures.py \
	%D%/shims.py
fortran_includes = %D%/common.inc %D%/legacy.inc %D%/modern.inc %D%/sizeof.inc %D%/status.inc
EXTRA_DIST += $(fortran_generator) $(fortran_includes) %D%/exports.map %D%/fortran.api

if HAVE_FORTRAN
fortran_sources = $(api_tables:.api=_shims.c) %D%/fortran_shims.c \
	%D%/handles.f90 %D%/mpi.f90 %D%/mpi_f08.f90
fortran_modules = %D%/mpi.mod %D%/mpi_f08.mod
nodist_include_HEADERS = %D%/mpif.h $(fortran_modules)

lib_LTLIBRARIES += libmpifort_abi.la
libmpifort_abi_la_SOURCES = %D%/callbacks.c %D%/callbacks.h %D%/convert.c %D%/convert.h \
	%D%/copy.c %D%/copy.h %D%/predefined.c %D%/profiler.c %D%/profiler.h %D%/section.c
nodist_libmpifort_abi_la_SOURCES = $(fortran_sources)
libmpifort_abi_la_LIBADD = libmpi_abi.la $(ompi_lib)
libmpifort_abi_la_LDFLAGS = $(link_flags) -Wl,-rpath,'$$ORIGIN' -version-info 1:0:0 \
	-Wl,--version-script=$(srcdir)/%D%/exports.map
AM_FCFLAGS = -I$(srcdir)/%D% -J%D%

fortran_generate = PYTHONPATH=$(srcdir)/ompi/mpi $(PYTHON) -B $(srcdir)/%D%/bindings.py \
	$(srcdir) $(api_tables) %D%/fortran.api
%D%/generated.stamp: $(fortran_generator) $(api_generator) $(api_tables) %D%/fortran.api \
		$(fortran_includes) ompi/include/mpi_constants.h ompi/include/mpi_functions.h
	$(AM_V_GEN)$(fortran_generate) && touch $@
$(fortran_sources) %D%/mpif.h: %D%/generated.stamp
	@test -f $@ || $(fortran_generate)

$(libmpifort_abi_la_OBJECTS): | %D%/generated.stamp
%D%/handles.lo: $(fortran_includes)
%D%/mpi.lo %D%/mpi_f08.lo: %D%/handles.lo
%D%/mpi.mod: %D%/mpi.lo ; @test -f $@
%D%/mpi_f08.mod: %D%/mpi_f08.lo ; @test -f $@

CLEANFILES += $(fortran_sources) $(fortran_modules) %D%/starling_handles.mod %D%/mpif.h \
	%D%/generated.stamp
endif
