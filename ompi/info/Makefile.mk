# SPDX-License-Identifier: BSD-3-Clause
nobase_api_HEADERS += %D%/info.h
