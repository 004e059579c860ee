# SPDX-License-Identifier: BSD-3-Clause
# The one Makefile. Each folder adds its part through a fragment, Makefile.mk.

ACLOCAL_AMFLAGS = -I config
AUTOMAKE_OPTIONS = nostdinc

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_builddir) -I$(top_srcdir) \
	-I$(top_builddir)/ompi/include -I$(top_srcdir)/ompi/include $(EVENT_CFLAGS) $(HWLOC_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread -fno-plt -fno-semantic-interposition \
	-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla \
	-Wno-unused-parameter -Wno-missing-field-initializers $(WERROR)

# Code shares a mapping with the read-only data, because mappings are much of what a rank costs to
# start.
link_flags = -Wl,--as-needed -Wl,--no-undefined -Wl,-z,noseparate-code
# Run paths are relative, so that an installed tree can move.
lib_ldflags = $(link_flags) -Wl,-Bsymbolic-functions -Wl,-rpath,'$$ORIGIN'
# The detour pads the string: glibc's loader reads 17 bytes of it, and valgrind would report that.
mca_ldflags = $(link_flags) -module -avoid-version -Wl,-rpath,'$$ORIGIN/../starling/..'
bin_ldflags = -Wl,--as-needed -Wl,-rpath,'$$ORIGIN/$(OPAL_BIN_TO_LIB)'

# What a plugin or program of each layer links.
opal_lib = libstarling-opal.la $(EVENT_LIBS)
orte_lib = libstarling-orte.la $(opal_lib)
ompi_lib = libstarling-ompi.la $(orte_lib)
# The parts of opal/ and orte/ that a rank starts without: hwloc, and daemons, launchers and tools.
topo_lib = libstarling-topo.la $(HWLOC_LIBS)
launch_lib = libstarling-launch.la $(topo_lib) $(orte_lib)

mcadir = $(libdir)/starling
apidir = $(includedir)/starling

# The commands, by the form of their help. wrapper_names has the other names of mpicc.
launcher_commands = mpirun mpiexec orterun orte-submit orte-dvm
tool_commands = ompi_info orte-clean orte-ctl orte-iof orte-ps orte-top
user_commands = $(launcher_commands) $(tool_commands) mpicc $(wrapper_names)

bin_PROGRAMS =
lib_LTLIBRARIES =
mca_LTLIBRARIES =
nobase_api_HEADERS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = .ci .clang-format .clang-tidy .flake8 .gitignore CHANGELOG.md LICENSE README.md \
	autogen.sh pytest.ini test
INSTALL_HOOKS =
UNINSTALL_HOOKS =

include opal/Makefile.mk
include orte/Makefile.mk
include ompi/Makefile.mk
include test/Makefile.mk
include contrib/Makefile.mk
include docs/Makefile.mk

# The hooks need all files in place. Automake runs the two halves of "install" side by side.
install-data-hook: install-exec-am
	rm -f "$(DESTDIR)$(libdir)"/libstarling-*.la "$(DESTDIR)$(libdir)"/libmpi*_abi.la \
		"$(DESTDIR)$(mcadir)"/*.la
	$(if $(INSTALL_HOOKS),$(MAKE) $(AM_MAKEFLAGS) $(INSTALL_HOOKS))

# Without the .la files, libtool cannot remove what it installed.
uninstall-local: $(UNINSTALL_HOOKS)
	rm -f "$(DESTDIR)$(libdir)"/libstarling-*.so* "$(DESTDIR)$(libdir)"/libmpi*_abi.so* \
		"$(DESTDIR)$(mcadir)"/mca_*.so

# ./stage is an installation inside the build tree, which the tests and benchmarks use.
.PHONY: stage $(INSTALL_HOOKS) $(UNINSTALL_HOOKS)
stage: all
	$(AM_V_GEN)$(MAKE) $(AM_MAKEFLAGS) -s install DESTDIR="$(abs_builddir)/.stage" \
		INSTALL='$(INSTALL) -C' >.stage.log 2>&1 || { cat .stage.log; false; }
	$(AM_V_at)ln -sfn ".stage$(prefix)" stage

dist-hook:
	find "$(distdir)" -name __pycache__ -prune -exec rm -rf {} +

clean-local:
	rm -rf .stage .stage.log stage test-programs
