# SPDX-License-Identifier: BSD-3-Clause
libstarling_orte_la_SOURCES += %D%/options.c
libstarling_launch_la_SOURCES += %D%/base/base.c %D%/base/feed.c %D%/base/format.c \
	%D%/base/input.c %D%/base/job.c %D%/base/lines.c %D%/base/lines.h %D%/base/sink.c \
	%D%/base/source.c %D%/base/thread.c

nobase_api_HEADERS += \
	%D%/base/base.h \
	%D%/base/format.h \
	%D%/base/thread.h \
	%D%/iof.h \
	%D%/options.h

mca_LTLIBRARIES += %D%/mca_iof_hnp.la
%C%_mca_iof_hnp_la_SOURCES = \
	%D%/hnp/directory.c \
	%D%/hnp/hnp.c \
	%D%/hnp/hnp.h \
	%D%/hnp/input.c \
	%D%/hnp/output.c
%C%_mca_iof_hnp_la_LDFLAGS = $(mca_ldflags)
%C%_mca_iof_hnp_la_LIBADD = $(launch_lib)

mca_LTLIBRARIES += %D%/mca_iof_orted.la
%C%_mca_iof_orted_la_SOURCES = %D%/orted/orted.c
%C%_mca_iof_orted_la_LDFLAGS = $(mca_ldflags)
%C%_mca_iof_orted_la_LIBADD = $(launch_lib)

mca_LTLIBRARIES += %D%/mca_iof_tool.la
%C%_mca_iof_tool_la_SOURCES = %D%/tool/tool.c
%C%_mca_iof_tool_la_LDFLAGS = $(mca_ldflags)
%C%_mca_iof_tool_la_LIBADD = $(launch_lib)
