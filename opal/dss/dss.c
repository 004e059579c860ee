/* SPDX-License-Identifier: BSD-3-Clause */
/* Each value is a byte that gives its type, then a big-endian number. For strings, bytes and lists
 * that number is the length plus one, or zero for NULL, and the contents follow.
 */
#include "opal/dss/dss.h"

#include "opal/util/strv.h"

#include <stdlib.h>
#include <string.h>

enum type {
    BOOL = 1,
    U8,
    U16,
    U32,
    U64,
    I32,
    I64,
    DOUBLE,
    ENUM,
    FIXED,
    STRING,
    STRV,
    BYTES,
    ARRAY
};

struct opal_dss {
    uint8_t *bytes;
    size_t size, capacity;
    size_t position; /* of unpacking */
    bool unpacking;
    int status;
    const char *reason; /* NULL if the codec explained the status */
};

static const char no_memory[] = "out of memory for a message";

/* Unlike NULL, this has a direction, so that unpacking from it still yields zeros. */
static struct opal_dss failed_load = {
    .unpacking = true, .status = OPAL_ERR_NO_MEMORY, .reason = no_memory};

static bool healthy(const struct opal_dss *dss)
{
    return dss && !dss->status;
}

static void fail(struct opal_dss *dss, int status, const char *reason)
{
    if (healthy(dss)) {
        dss->status = status;
        dss->reason = reason;
    }
}

static void *allocate(struct opal_dss *dss, size_t count, size_t size)
{
    void *memory = calloc(OPAL_MAX(count, 1), size);
    if (!memory)
        fail(dss, opal_fail_memory(), no_memory);
    return memory;
}

static void put(struct opal_dss *dss, const void *bytes, size_t size)
{
    if (!healthy(dss) || size == 0)
        return;
    if (size > dss->capacity - dss->size) {
        size_t capacity = OPAL_MAX(dss->size + size, dss->capacity * 2 + 128);
        uint8_t *grown = realloc(dss->bytes, capacity);
        if (!grown) {
            fail(dss, opal_fail_memory(), no_memory);
            return;
        }
        dss->bytes = grown;
        dss->capacity = capacity;
    }
    memcpy(dss->bytes + dss->size, bytes, size);
    dss->size += size;
}

static bool remains(struct opal_dss *dss, size_t size)
{
    if (size > dss->size - dss->position)
        fail(dss, OPAL_ERR_BAD_MESSAGE, "a message ends too early");
    return healthy(dss);
}

static const uint8_t *take(struct opal_dss *dss, size_t size)
{
    if (!remains(dss, size))
        return NULL;
    dss->position += size;
    return dss->bytes + dss->position - size;
}

static void put_number(struct opal_dss *dss, enum type type, size_t width, uint64_t number)
{
    uint8_t bytes[1 + sizeof number] = {type};
    for (size_t i = width; i > 0; i--, number >>= 8)
        bytes[i] = (uint8_t)number;
    put(dss, bytes, 1 + width);
}

static uint64_t take_number(struct opal_dss *dss, enum type type, size_t width)
{
    const uint8_t *bytes = take(dss, 1 + width);
    if (!bytes || bytes[0] != type) {
        fail(dss, OPAL_ERR_BAD_MESSAGE, "a message holds a value of the wrong type");
        return 0;
    }
    uint64_t number = 0;
    for (size_t i = 1; i <= width; i++)
        number = number << 8 | bytes[i];
    return number;
}

static void put_length(struct opal_dss *dss, enum type type, const void *items, size_t length)
{
    if (items && length >= UINT32_MAX)
        fail(dss, OPAL_ERR_NO_RESOURCE, "a value of 4 GiB or more does not fit in a message");
    put_number(dss, type, sizeof(uint32_t), items ? length + 1 : 0);
}

/* False, with a length of 0, for NULL and after an error. */
static bool take_length(struct opal_dss *dss, enum type type, size_t *length)
{
    size_t number = take_number(dss, type, sizeof(uint32_t));
    bool present = number && remains(dss, number - 1);
    *length = present ? number - 1 : 0;
    return present;
}

static void put_block(struct opal_dss *dss, enum type type, const void *bytes, size_t size)
{
    put_length(dss, type, bytes, size);
    if (bytes)
        put(dss, bytes, size);
}

static const void *take_block(struct opal_dss *dss, enum type type, size_t *size)
{
    return take_length(dss, type, size) ? take(dss, *size) : NULL;
}

/* The copy has a zero byte after it. */
static void *copy_block(struct opal_dss *dss, const void *block, size_t size)
{
    void *copy = block ? allocate(dss, size + 1, 1) : NULL;
    return copy ? memcpy(copy, block, size) : NULL;
}

struct opal_dss *opal_dss_create(void)
{
    return allocate(NULL, 1, sizeof(struct opal_dss));
}

struct opal_dss *opal_dss_load(const void *bytes, size_t size)
{
    struct opal_dss *dss = opal_dss_create();
    if (!dss)
        return &failed_load;
    put(dss, bytes, size);
    dss->unpacking = true;
    return dss;
}

void opal_dss_destroy(struct opal_dss *dss)
{
    if (dss && dss != &failed_load) {
        free(dss->bytes);
        free(dss);
    }
}

void opal_dss_rewind(struct opal_dss *dss)
{
    if (dss) {
        dss->unpacking = true;
        dss->position = 0;
    }
}

bool opal_dss_unpacking(const struct opal_dss *dss)
{
    return dss && dss->unpacking;
}

int opal_dss_status(const struct opal_dss *dss)
{
    if (!dss)
        return opal_fail(OPAL_ERR_NO_MEMORY, "%s", no_memory);
    return dss->reason ? opal_fail(dss->status, "%s", dss->reason) : dss->status;
}

void opal_dss_reject(struct opal_dss *dss, int status)
{
    fail(dss, status, NULL);
}

const void *opal_dss_payload(const struct opal_dss *dss, size_t *size)
{
    *size = dss ? dss->size - dss->position : 0;
    return *size ? (const void *)(dss->bytes + dss->position) : "";
}

void opal_dss_copy_payload(struct opal_dss *to, const struct opal_dss *from)
{
    if (!healthy(from))
        fail(to, from ? from->status : OPAL_ERR_NO_MEMORY, from ? from->reason : no_memory);
    size_t size;
    const void *payload = opal_dss_payload(from, &size);
    put(to, payload, size);
}

#define DEFINE_NUMBER(function, c_type, type)                         \
    void function(struct opal_dss *dss, c_type value[])               \
    {                                                                 \
        if (opal_dss_unpacking(dss))                                  \
            *value = (c_type)take_number(dss, type, sizeof *value);   \
        else                                                          \
            put_number(dss, type, sizeof *value, (uint64_t)(*value)); \
    }

DEFINE_NUMBER(opal_dss_bool, bool, BOOL)
DEFINE_NUMBER(opal_dss_u8, uint8_t, U8)
DEFINE_NUMBER(opal_dss_u16, uint16_t, U16)
DEFINE_NUMBER(opal_dss_u32, uint32_t, U32)
DEFINE_NUMBER(opal_dss_u64, uint64_t, U64)
DEFINE_NUMBER(opal_dss_i32, int32_t, I32)
DEFINE_NUMBER(opal_dss_i64, int64_t, I64)

void opal_dss_double(struct opal_dss *dss, double *value)
{
    uint64_t bits;
    if (opal_dss_unpacking(dss)) {
        bits = take_number(dss, DOUBLE, sizeof bits);
        memcpy(value, &bits, sizeof bits);
    } else {
        memcpy(&bits, value, sizeof bits);
        put_number(dss, DOUBLE, sizeof bits, bits);
    }
}

void opal_dss_jobid(struct opal_dss *dss, struct opal_jobid *value)
{
    if (opal_dss_unpacking(dss)) {
        value->family = take_number(dss, U64, sizeof value->family);
        value->local = take_number(dss, U32, sizeof value->local);
    } else {
        put_number(dss, U64, sizeof value->family, value->family);
        put_number(dss, U32, sizeof value->local, value->local);
    }
}

void opal_dss_name(struct opal_dss *dss, struct opal_name *value)
{
    opal_dss_jobid(dss, &value->job);
    opal_dss_u32(dss, &value->vpid);
}

void opal_dss_enum(struct opal_dss *dss, unsigned *value, unsigned count)
{
    if (!opal_dss_unpacking(dss)) {
        put_number(dss, ENUM, sizeof(uint32_t), *value);
        return;
    }
    *value = take_number(dss, ENUM, sizeof(uint32_t));
    if (*value >= count) {
        fail(dss, OPAL_ERR_BAD_MESSAGE, "a message holds a value that is out of range");
        *value = 0;
    }
}

void opal_dss_fixed(struct opal_dss *dss, void *bytes, size_t size)
{
    if (!opal_dss_unpacking(dss)) {
        put_number(dss, FIXED, 0, 0);
        put(dss, bytes, size);
        return;
    }
    take_number(dss, FIXED, 0);
    const void *block = take(dss, size);
    if (block && size)
        memcpy(bytes, block, size);
    else if (size)
        memset(bytes, 0, size);
}

void opal_dss_string(struct opal_dss *dss, char **value)
{
    if (!opal_dss_unpacking(dss)) {
        put_block(dss, STRING, *value, *value ? strlen(*value) : 0);
        return;
    }
    size_t length;
    const void *block = take_block(dss, STRING, &length);
    *value = copy_block(dss, block, length);
}

void opal_dss_strv(struct opal_dss *dss, char ***value)
{
    size_t count;
    if (opal_dss_unpacking(dss)) {
        *value = take_length(dss, STRV, &count) ? allocate(dss, count + 1, sizeof **value) : NULL;
    } else {
        count = opal_strv_count(*value);
        put_length(dss, STRV, *value, count);
    }
    for (size_t i = 0; *value && i < count && healthy(dss); i++) {
        opal_dss_string(dss, &(*value)[i]);
        if (!(*value)[i])
            fail(dss, OPAL_ERR_BAD_MESSAGE, "a message holds a list with a gap");
    }
}

void opal_dss_view(struct opal_dss *dss, const void **bytes, size_t *size)
{
    if (opal_dss_unpacking(dss))
        *bytes = take_block(dss, BYTES, size);
    else
        put_block(dss, BYTES, *bytes, *size);
}

void opal_dss_bytes(struct opal_dss *dss, void **bytes, size_t *size)
{
    if (!opal_dss_unpacking(dss)) {
        put_block(dss, BYTES, *bytes, *size);
        return;
    }
    const void *block = take_block(dss, BYTES, size);
    *bytes = copy_block(dss, block, *size);
    if (!*bytes)
        *size = 0;
}

void *opal_dss_array(struct opal_dss *dss, void *items, uint32_t *count, size_t item_size)
{
    if (!opal_dss_unpacking(dss)) {
        put_length(dss, ARRAY, items, *count);
        return items;
    }
    size_t length;
    take_length(dss, ARRAY, &length);
    items = length ? allocate(dss, length, item_size) : NULL;
    *count = items ? length : 0;
    return items;
}
