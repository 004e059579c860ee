# SPDX-License-Identifier: BSD-3-Clause
nobase_api_HEADERS += \
	%D%/iof.h \
	%D%/options.h
