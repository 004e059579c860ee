/* SPDX-License-Identifier: BSD-3-Clause */
/* A rank ends its job over a malformed packet. Here that only ends the try. */
#pragma once

#include "ompi/mca/btl/btl.h"
#include "test/fuzz/fuzz.h"

#include <setjmp.h>

static jmp_buf refused;

#define ompi_btl_fatal refuse

_Noreturn static void refuse(int status)
{
    REQUIRE(explained(status));
    longjmp(refused, 1);
}
