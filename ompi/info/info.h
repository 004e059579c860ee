/* SPDX-License-Identifier: BSD-3-Clause */
/* Info objects: keys with values, in the order of their first setting.
 * Functions that only read take NULL, which stands for MPI_INFO_NULL, as an empty one.
 */
#pragma once

#include "ompi/mpi/handle.h"

struct ompi_info;

/* NULL for a handle that is null or not valid. */
struct ompi_info *ompi_info_from(MPI_Info handle);
MPI_Info ompi_info_handle(struct ompi_info *info);

OPAL_MUST_CHECK int ompi_info_create(struct ompi_info **info);
OPAL_MUST_CHECK int ompi_info_dup(const struct ompi_info *info, struct ompi_info **copy);
void ompi_info_destroy(struct ompi_info *info);

/* The first refuses a value that is too long, and the second cuts it short. */
OPAL_MUST_CHECK int ompi_info_set(struct ompi_info *info, const char *key, const char *value);
OPAL_MUST_CHECK OPAL_PRINTF(3, 4) int ompi_info_setf(struct ompi_info *info, const char *key,
                                                     const char *format, ...);

/* The value, valid until the key changes, or NULL. */
const char *ompi_info_get(const struct ompi_info *info, const char *key);

/* The value as a truth value; otherwise if it is missing or is not one. */
bool ompi_info_get_bool(const struct ompi_info *info, const char *key, bool otherwise);

/* Copy text for a caller who gives the room in *length, and learns there how much it needs. */
void ompi_copy_string(const char *text, int *length, char *to);

/* Both take keys and values in turn, up to a NULL key. A NULL value leaves its key out. */
OPAL_MUST_CHECK int ompi_info_set_all(struct ompi_info *info, const char *const *pairs);
OPAL_MUST_CHECK int ompi_info_create_from(const char *const *pairs, struct ompi_info **info);

/* End the making of an object: on a failure, destroy it and set it to NULL. Returns status. */
OPAL_MUST_CHECK int ompi_info_finish(int status, struct ompi_info **info);

/* Empty MPI_INFO_ENV, which is filled when it is next used. */
void ompi_info_reset_environment(void);

/* The MPI calls. */
int ompi_info_free(struct ompi_info *info);
int ompi_info_delete(struct ompi_info *info, const char *key);
int ompi_info_get_string(const struct ompi_info *info, const char *key, int *room, char *value,
                         int *found);
int ompi_info_get_value(const struct ompi_info *info, const char *key, int limit, char *value,
                        int *found);
int ompi_info_get_length(const struct ompi_info *info, const char *key, int *length, int *found);
int ompi_info_count(const struct ompi_info *info, int *count);
int ompi_info_key_at(const struct ompi_info *info, int index, char *key);
