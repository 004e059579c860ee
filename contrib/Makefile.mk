# SPDX-License-Identifier: BSD-3-Clause
EXTRA_DIST += %D%

completiondir = $(datadir)/bash-completion/completions
moduledir = $(datadir)/modulefiles/$(PACKAGE_TARNAME)

INSTALL_HOOKS += install-shell-files
install-shell-files: modulefile
	$(MKDIR_P) "$(DESTDIR)$(completiondir)" "$(DESTDIR)$(moduledir)"
	$(INSTALL_DATA) modulefile "$(DESTDIR)$(moduledir)/$(VERSION)"
	$(INSTALL_DATA) $(srcdir)/%D%/completion.bash "$(DESTDIR)$(completiondir)/orterun"
	for name in $(filter-out orterun,$(user_commands)); do \
		ln -sf orterun "$(DESTDIR)$(completiondir)/$$name" || exit; done

UNINSTALL_HOOKS += uninstall-shell-files
uninstall-shell-files:
	rm -f "$(DESTDIR)$(moduledir)/$(VERSION)"
	for name in $(user_commands); do rm -f "$(DESTDIR)$(completiondir)/$$name"; done

# The Debian package is built from the source archive. DEB_BUILD_OPTIONS applies.
.PHONY: deb
deb: dist
	rm -rf deb && mkdir deb && tar -xf $(distdir).tar.gz -C deb
	cp -R $(srcdir)/%D%/debian deb/$(distdir)
	cd deb/$(distdir) && chmod -R u+w debian && \
		sed "s/@version@/$(VERSION)/; s/@date@/$$(date -R)/" debian/changelog.in >debian/changelog && \
		env -u MAKEFLAGS -u MAKELEVEL dpkg-buildpackage --build=binary --no-sign
	mv deb/*.deb . && rm -rf deb
