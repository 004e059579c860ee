/* SPDX-License-Identifier: BSD-3-Clause */
/* A buffer, read as whatever values its own type bytes announce. */
#include "opal/util/strv.h"
#include "test/fuzz/codecs.h"

struct block {
    void *bytes;
    size_t size;
};

struct numbers {
    uint16_t *items;
    uint32_t count;
};

static void enum_codec(struct opal_dss *dss, unsigned *value)
{
    opal_dss_enum(dss, value, 3);
    REQUIRE(*value < 3);
}

static void fixed_codec(struct opal_dss *dss, uint32_t *value)
{
    opal_dss_fixed(dss, value, sizeof *value);
}

static void block_codec(struct opal_dss *dss, struct block *block)
{
    opal_dss_bytes(dss, &block->bytes, &block->size);
}

static void numbers_codec(struct opal_dss *dss, struct numbers *numbers)
{
    numbers->items = opal_dss_array(dss, numbers->items, &numbers->count, sizeof *numbers->items);
    for (uint32_t i = 0; i < numbers->count; i++)
        opal_dss_u16(dss, &numbers->items[i]);
}

DEFINE_COPY(copy_bool, bool, opal_dss_bool, )
DEFINE_COPY(copy_u8, uint8_t, opal_dss_u8, )
DEFINE_COPY(copy_u16, uint16_t, opal_dss_u16, )
DEFINE_COPY(copy_u32, uint32_t, opal_dss_u32, )
DEFINE_COPY(copy_u64, uint64_t, opal_dss_u64, )
DEFINE_COPY(copy_i32, int32_t, opal_dss_i32, )
DEFINE_COPY(copy_i64, int64_t, opal_dss_i64, )
DEFINE_COPY(copy_double, double, opal_dss_double, )
DEFINE_COPY(copy_enum, unsigned, enum_codec, )
DEFINE_COPY(copy_fixed, uint32_t, fixed_codec, )
DEFINE_COPY(copy_string, char *, opal_dss_string, free(value))
DEFINE_COPY(copy_strv, char **, opal_dss_strv, opal_strv_free(value))
DEFINE_COPY(copy_block, struct block, block_codec, free(value.bytes))
DEFINE_COPY(copy_numbers, struct numbers, numbers_codec, free(value.items))

static void copy_all(struct opal_dss *from, struct opal_dss *to)
{
    static copy_fn *const by_type[] = {copy_bool,   copy_u8,   copy_u16,    copy_u32,    copy_u64,
                                       copy_i32,    copy_i64,  copy_double, copy_enum,   copy_fixed,
                                       copy_string, copy_strv, copy_block,  copy_numbers};
    for (size_t left; !opal_dss_status(from);) {
        const uint8_t *type = opal_dss_payload(from, &left);
        if (!left)
            break;
        by_type[(*type - 1U) % OPAL_COUNT_OF(by_type)](from, to);
    }
}

static void fuzz(char *input, size_t size)
{
    check_codec(copy_all, input, size);
}
