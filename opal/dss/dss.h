/* SPDX-License-Identifier: BSD-3-Clause */
/* The buffer packer: typed and independent of byte order.
 *
 * A buffer is either packing or unpacking, and each call below works in the buffer's direction, so
 * one codec function serves both. The buffer keeps its first error and later calls then do nothing
 * (unpacking yields zeros and NULLs), so a message needs one check, of opal_dss_status(). Every
 * unpacked length is bounded by the bytes that remain. A NULL buffer counts as one that ran out of
 * memory, so the result of opal_dss_create() needs no check of its own.
 */
#pragma once

#include "opal/util/name.h"

struct opal_dss;

/* An empty buffer that packs. */
struct opal_dss *opal_dss_create(void);

/* A buffer that unpacks a copy of bytes. */
struct opal_dss *opal_dss_load(const void *bytes, size_t size);

void opal_dss_destroy(struct opal_dss *dss);

/* Unpack from the start what the buffer holds. */
void opal_dss_rewind(struct opal_dss *dss);

bool opal_dss_unpacking(const struct opal_dss *dss);
OPAL_MUST_CHECK int opal_dss_status(const struct opal_dss *dss);

/* For a codec that finds a value out of range: keeps status unless there is an earlier error. */
void opal_dss_reject(struct opal_dss *dss, int status);

/* All that was packed, or what is still to be unpacked. */
const void *opal_dss_payload(const struct opal_dss *dss, size_t *size);

/* Append the payload of from, which stays as it is. */
void opal_dss_copy_payload(struct opal_dss *to, const struct opal_dss *from);

void opal_dss_bool(struct opal_dss *dss, bool *value);
void opal_dss_u8(struct opal_dss *dss, uint8_t *value);
void opal_dss_u16(struct opal_dss *dss, uint16_t *value);
void opal_dss_u32(struct opal_dss *dss, uint32_t *value);
void opal_dss_u64(struct opal_dss *dss, uint64_t *value);
void opal_dss_i32(struct opal_dss *dss, int32_t *value);
void opal_dss_i64(struct opal_dss *dss, int64_t *value);
void opal_dss_double(struct opal_dss *dss, double *value);
void opal_dss_jobid(struct opal_dss *dss, struct opal_jobid *value);
void opal_dss_name(struct opal_dss *dss, struct opal_name *value);

/* An enum whose values are 0 to count - 1. */
void opal_dss_enum(struct opal_dss *dss, unsigned *value, unsigned count);

/* Exactly size bytes, which both sides know. */
void opal_dss_fixed(struct opal_dss *dss, void *bytes, size_t size);

/* Unpacking allocates, and the caller frees, also after a later error. NULL stays NULL. */
void opal_dss_string(struct opal_dss *dss, char **value);
void opal_dss_strv(struct opal_dss *dss, char ***value);
void opal_dss_bytes(struct opal_dss *dss, void **bytes, size_t *size);

/* Like opal_dss_bytes, but unpacking points into the buffer. */
void opal_dss_view(struct opal_dss *dss, const void **bytes, size_t *size);

/* The count of an array, whose items the caller then visits. Returns items when packing, and when
 * unpacking a zeroed array for the caller to free, or NULL with a count of 0.
 *
 *     job->apps = opal_dss_array(dss, job->apps, &job->app_count, sizeof *job->apps);
 *     for (uint32_t i = 0; i < job->app_count; i++)
 *         app_codec(dss, &job->apps[i]);
 */
void *opal_dss_array(struct opal_dss *dss, void *items, uint32_t *count, size_t item_size);
