/* SPDX-License-Identifier: BSD-3-Clause */
/* Growing lists of strings in the form of argv and environ: NULL-ended, with each string owned.
 * A NULL list is an empty one.
 */
#pragma once

#include "opal/util/error.h"

size_t opal_strv_count(char *const *list);
void opal_strv_free(char **list);

OPAL_MUST_CHECK int opal_strv_add(char ***list, const char *text);
OPAL_MUST_CHECK OPAL_PRINTF(2, 3) int opal_strv_addf(char ***list, const char *format, ...);
OPAL_MUST_CHECK int opal_strv_add_all(char ***list, char *const *more);

/* opal_strv_add() for a loop: it need not count the list each time. */
OPAL_MUST_CHECK int opal_strv_push(char ***list, size_t *count, const char *text);

/* Add the pieces of text between any of the separators, less the empty ones. */
OPAL_MUST_CHECK int opal_strv_add_split(char ***list, const char *text, const char *separators);

/* The strings with separator between them, for the caller to free. NULL without memory. */
char *opal_strv_join(char *const *list, const char *separator);

/* For lists of NAME=VALUE. */
const char *opal_env_get(char *const *env, const char *name);
OPAL_MUST_CHECK OPAL_PRINTF(3, 4) int opal_env_set(char ***env, const char *name,
                                                   const char *format, ...);
void opal_env_unset(char **env, const char *name);

/* Set each of entries in turn. One without "=" is passed over. */
OPAL_MUST_CHECK int opal_env_merge(char ***env, char *const *entries);
