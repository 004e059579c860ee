/* SPDX-License-Identifier: BSD-3-Clause */
/* The property that every codec has: what it accepts, it can pack, and unpack to the same. */
#pragma once

#include "opal/dss/dss.h"
#include "test/fuzz/fuzz.h"

/* Unpacks a value from one buffer and, if that went well, packs it into the other. */
typedef void copy_fn(struct opal_dss *from, struct opal_dss *to);

#define DEFINE_COPY(name, type, codec, cleanup)                  \
    static void name(struct opal_dss *from, struct opal_dss *to) \
    {                                                            \
        __typeof__(type) value = {0};                            \
        codec(from, &value);                                     \
        if (!opal_dss_status(from))                              \
            codec(to, &value);                                   \
        cleanup;                                                 \
    }

static inline void check_codec(copy_fn *copy, const void *bytes, size_t size)
{
    struct opal_dss *input = opal_dss_load(bytes, size);
    struct opal_dss *first = opal_dss_create(), *second = opal_dss_create();
    copy(input, first);
    if (!explained(opal_dss_status(input))) {
        size_t first_size, second_size;
        const void *packed = opal_dss_payload(first, &first_size);
        opal_dss_rewind(first);
        copy(first, second);
        const void *again = opal_dss_payload(second, &second_size);
        REQUIRE(!opal_dss_status(first) && !opal_dss_status(second));
        REQUIRE(first_size == second_size && !memcmp(packed, again, first_size));
    }
    opal_dss_destroy(input);
    opal_dss_destroy(first);
    opal_dss_destroy(second);
}
