# SPDX-License-Identifier: BSD-3-Clause
nobase_api_HEADERS += %D%/code.h %D%/errhandler.h
