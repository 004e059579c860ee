/* SPDX-License-Identifier: BSD-3-Clause */
/* SipHash-2-4, a keyed hash. It lets a rank prove a secret without loading a library of ciphers. */
#pragma once

#include "opal/util/compiler.h"

struct opal_siphash_key {
    uint64_t words[2];
};

uint64_t opal_siphash(struct opal_siphash_key key, const void *bytes, size_t size);
