# SPDX-License-Identifier: BSD-3-Clause
nobase_api_HEADERS += %D%/hosts.h %D%/policy.h %D%/ranges.h %D%/spec.h
libstarling_orte_la_SOURCES += %D%/fields.c %D%/fields.h %D%/hosts.c %D%/ranges.c %D%/spec.c
libstarling_launch_la_SOURCES += %D%/cmdline.h %D%/finish.c %D%/help.c %D%/options.c \
	%D%/parse.c %D%/parser.h %D%/policy.c %D%/rankfile.c %D%/report.c
