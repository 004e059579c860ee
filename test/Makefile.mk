# SPDX-License-Identifier: BSD-3-Clause
check-local: stage
	STARLING_BUILD="$(abs_builddir)" CC="$(CC)" $(srcdir)/test/run
