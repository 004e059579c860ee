# SPDX-License-Identifier: BSD-3-Clause
EXTRA_DIST += %D%

.PHONY: parameters-doc
parameters-doc: stage
	$(AM_V_GEN)stage/bin/ompi_info --all --json | $(PYTHON) $(srcdir)/%D%/parameters.py >$@.new
	$(AM_V_at)mv $@.new $(srcdir)/%D%/parameters.md

# The manual keeps its layout, so that its links hold.
manual_files = LICENSE *.md docs/*.md docs/*.svg contrib/examples/*.c contrib/examples/component/*.c
INSTALL_HOOKS += install-manual
install-manual:
	set -f; for files in $(manual_files); do set +f; folder=$$(dirname "$$files"); \
		$(MKDIR_P) "$(DESTDIR)$(docdir)/$$folder" && \
		$(INSTALL_DATA) $(srcdir)/$$files "$(DESTDIR)$(docdir)/$$folder" || exit; done

# The launchers write their whole man pages. The other commands' help fills in those of docs/man.
man1dir = $(mandir)/man1

INSTALL_HOOKS += install-man-pages
install-man-pages: install-mpirun
	$(MKDIR_P) "$(DESTDIR)$(man1dir)"
	$(INSTALL_DATA) $(srcdir)/%D%/man/*.1 "$(DESTDIR)$(man1dir)"
	for name in $(wrapper_names); do ln -sf mpicc.1 "$(DESTDIR)$(man1dir)/$$name.1" || exit; done
if !CROSS_COMPILING
	for name in $(launcher_commands); do \
		"$(DESTDIR)$(bindir)/$$name" --help=man >"$(DESTDIR)$(man1dir)/$$name.1" || exit; done
	for call in $(tool_commands:=/--help) mpicc/--showme:help; do name=$${call%/*}; \
		"$(DESTDIR)$(bindir)/$$name" $${call#*/} | $(AWK) -f $(srcdir)/%D%/man/options.awk - \
			$(srcdir)/%D%/man/$$name.1 >"$(DESTDIR)$(man1dir)/$$name.1" || exit; done
endif

UNINSTALL_HOOKS += uninstall-docs
uninstall-docs:
	for file in $$(cd $(srcdir) && echo $(manual_files)); do rm -f "$(DESTDIR)$(docdir)/$$file"; done
	for name in $(user_commands) orted; do rm -f "$(DESTDIR)$(man1dir)/$$name.1"; done
