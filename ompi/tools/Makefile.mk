# SPDX-License-Identifier: BSD-3-Clause
bin_PROGRAMS += mpicc
mpicc_SOURCES = %D%/wrappers/wrapper.c
mpicc_LDFLAGS = $(bin_ldflags)
mpicc_LDADD = $(opal_lib)

# It calls nothing in the upper layers, which declare their frameworks as they load.
bin_PROGRAMS += ompi_info
ompi_info_SOURCES = %D%/ompi_info/formats.c %D%/ompi_info/main.c %D%/ompi_info/report.h
ompi_info_LDFLAGS = $(link_flags) $(bin_ldflags) -Wl,--no-as-needed
ompi_info_LDADD = $(ompi_lib) $(launch_lib)

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = %D%/wrappers/starling-mpi.pc %D%/wrappers/starling-mca.pc

# Other names for the wrapper, and those under which CMake and Meson ask pkg-config.
wrapper_names = mpicxx mpic++ mpiCC
package_names = mpi-c mpi-cxx ompi ompi-c ompi-cxx
fortran_package_names =
if HAVE_FORTRAN
wrapper_names += mpifort mpif90 mpif77
fortran_package_names += mpi-fort ompi-fort ompi-f90 ompi-f77
pkgconfig_DATA += %D%/wrappers/starling-fort.pc
endif

INSTALL_HOOKS += install-wrapper-names
install-wrapper-names:
	for name in $(wrapper_names); do \
		ln -sf mpicc "$(DESTDIR)$(bindir)/$$name" || exit; done
	for name in $(package_names); do \
		ln -sf starling-mpi.pc "$(DESTDIR)$(pkgconfigdir)/$$name.pc" || exit; done
	for name in $(fortran_package_names); do \
		ln -sf starling-fort.pc "$(DESTDIR)$(pkgconfigdir)/$$name.pc" || exit; done

UNINSTALL_HOOKS += uninstall-tool-extras
uninstall-tool-extras:
	for name in $(wrapper_names); do \
		rm -f "$(DESTDIR)$(bindir)/$$name"; done
	for name in $(package_names) $(fortran_package_names); do \
		rm -f "$(DESTDIR)$(pkgconfigdir)/$$name.pc"; done
	rm -f "$(DESTDIR)$(mcadir)"/*.manifest

if !CROSS_COMPILING
INSTALL_HOOKS += install-manifest
install-manifest:
	$(MKDIR_P) "$(DESTDIR)$(mcadir)"
	LD_LIBRARY_PATH="$(DESTDIR)$(libdir)$${LD_LIBRARY_PATH:+:$$LD_LIBRARY_PATH}" \
		"$(DESTDIR)$(bindir)/ompi_info" --write-manifest || \
		echo "warning: jobs will start slowly until ompi_info --write-manifest has run" >&2
endif
