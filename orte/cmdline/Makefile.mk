# SPDX-License-Identifier: BSD-3-Clause
nobase_api_HEADERS += %D%/hosts.h %D%/policy.h %D%/ranges.h %D%/spec.h
libstarling_orte_la_SOURCES += %D%/fields.c %D%/fields.h %D%/hosts.c %D%/ranges.c %D%/spec.c
libstarling_launch_la_SOURCES += %D%/cmdline.h %D%/finish.c %D%/help.c %D%/options.c \
	%D%/parse.c %D%/parser.h %D%/policy.c %D%/rankfile.c

EXTRA_DIST += %D%/completion.bash
completiondir = $(datadir)/bash-completion/completions
option_table_commands = mpirun mpiexec orterun orte-submit orte-dvm

INSTALL_HOOKS += install-completion
install-completion:
	$(MKDIR_P) "$(DESTDIR)$(completiondir)"
	for name in $(option_table_commands); do \
		$(INSTALL_DATA) $(srcdir)/%D%/completion.bash "$(DESTDIR)$(completiondir)/$$name" || exit; done

# Each command writes its own manual page from the option table.
if !CROSS_COMPILING
INSTALL_HOOKS += install-option-pages
install-option-pages:
	$(MKDIR_P) "$(DESTDIR)$(mandir)/man1"
	for name in $(option_table_commands); do \
		program=$$(case $$name in orte-*) echo $$name ;; *) echo orterun ;; esac); \
		test ! -x "$(DESTDIR)$(bindir)/$$program" || "$(DESTDIR)$(bindir)/$$program" --help=man \
			>"$(DESTDIR)$(mandir)/man1/$$name.1" || exit; done
endif

UNINSTALL_HOOKS += uninstall-option-texts
uninstall-option-texts:
	for name in $(option_table_commands); do \
		rm -f "$(DESTDIR)$(completiondir)/$$name" "$(DESTDIR)$(mandir)/man1/$$name.1"; done
