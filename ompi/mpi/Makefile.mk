# SPDX-License-Identifier: BSD-3-Clause
AM_CPPFLAGS += -DOMPI_NO_PROTOTYPES
include_HEADERS = ompi/include/mpi.h ompi/include/mpi_constants.h ompi/include/mpi_functions.h
nobase_api_HEADERS += %D%/counts.h %D%/handle.h
libstarling_ompi_la_SOURCES += %D%/abi.c %D%/abi.h %D%/binding.h %D%/handle.c

api_tables += %D%/abi.api %D%/kinds.api
api_generator = %D%/generate.py %D%/table.py
api_generated = $(api_tables:.api=_api.c) ompi/include/mpi_functions.h

lib_LTLIBRARIES += libmpi_abi.la
libmpi_abi_la_SOURCES = $(api_tables:.api=_api.c)
libmpi_abi_la_LIBADD = $(ompi_lib)
libmpi_abi_la_LDFLAGS = $(link_flags) -Wl,-rpath,'$$ORIGIN' -version-info 1:0:0 \
	-Wl,--version-script=$(srcdir)/%D%/exports.map

# The generator leaves unchanged files alone, so a stamp records when it last ran.
api_generate = $(PYTHON) -B $(srcdir)/%D%/generate.py $(srcdir) $(api_tables)
%D%/generated.stamp: $(api_generator) $(api_tables)
	$(AM_V_GEN)$(api_generate) && touch $@
$(api_generated): %D%/generated.stamp
	@test -f $@ || $(api_generate)

EXTRA_DIST += $(api_generator) $(api_tables) %D%/exports.map %D%/generated.stamp
DISTCLEANFILES = $(api_generated) %D%/generated.stamp

# For builds that ask for -lmpi.
INSTALL_HOOKS += install-libmpi
UNINSTALL_HOOKS += uninstall-libmpi
install-libmpi:
	ln -sf libmpi_abi.so.1 "$(DESTDIR)$(libdir)/libmpi.so"
uninstall-libmpi:
	rm -f "$(DESTDIR)$(libdir)/libmpi.so"
libstarling_ompi_la_SOURCES += %D%/name.h
