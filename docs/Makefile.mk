# SPDX-License-Identifier: BSD-3-Clause
EXTRA_DIST += %D%

.PHONY: parameters-doc
parameters-doc: stage
	$(AM_V_GEN)stage/bin/ompi_info --all --json | $(PYTHON) $(srcdir)/%D%/parameters.py >$@.new
	$(AM_V_at)mv $@.new $(srcdir)/%D%/parameters.md
