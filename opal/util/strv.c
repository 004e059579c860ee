/* SPDX-License-Identifier: BSD-3-Clause */
#include "opal/util/strv.h"

#include "opal/util/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

size_t opal_strv_count(char *const *list)
{
    size_t count = 0;
    while (list && list[count])
        count++;
    return count;
}

void opal_strv_free(char **list)
{
    for (char **item = list; item && *item; item++)
        free(*item);
    free(list);
}

/* Put text, which is consumed and is NULL for lack of memory, after the count strings of list. */
static int append(char ***list, size_t count, char *text)
{
    char **grown = text ? opal_grow(*list, count + 1, sizeof *grown) : NULL;
    if (!grown) {
        free(text);
        return opal_fail_memory();
    }
    grown[count] = text;
    grown[count + 1] = NULL;
    *list = grown;
    return OPAL_OK;
}

OPAL_PRINTF(1, 0) static char *format_text(const char *format, va_list args)
{
    char *text;
    return vasprintf(&text, format, args) < 0 ? NULL : text;
}

int opal_strv_add(char ***list, const char *text)
{
    return append(list, opal_strv_count(*list), strdup(text));
}

int opal_strv_push(char ***list, size_t *count, const char *text)
{
    int status = append(list, *count, strdup(text));
    *count += !status;
    return status;
}

int opal_strv_addf(char ***list, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = format_text(format, args);
    va_end(args);
    return append(list, opal_strv_count(*list), text);
}

int opal_strv_add_all(char ***list, char *const *more)
{
    size_t count = opal_strv_count(*list);
    int status = OPAL_OK;
    for (; more && *more && !status; more++)
        status = opal_strv_push(list, &count, *more);
    return status;
}

int opal_strv_add_split(char ***list, const char *text, const char *separators)
{
    size_t count = opal_strv_count(*list);
    int status = OPAL_OK;
    while (!status && *(text += strspn(text, separators))) {
        size_t length = strcspn(text, separators);
        status = append(list, count++, strndup(text, length));
        text += length;
    }
    return status;
}

char *opal_strv_join(char *const *list, const char *separator)
{
    size_t count = opal_strv_count(list);
    size_t size = 1;
    for (size_t i = 0; i < count; i++)
        size += strlen(separator) + strlen(list[i]);

    char *text = calloc(size, 1);
    char *end = text;
    for (size_t i = 0; text && i < count; i++)
        end = stpcpy(stpcpy(end, i ? separator : ""), list[i]);
    return text;
}

static char **find_variable(char *const *env, const char *name)
{
    size_t length = strlen(name);
    for (; env && *env; env++) {
        if (strncmp(*env, name, length) == 0 && (*env)[length] == '=')
            return (char **)env;
    }
    return NULL;
}

const char *opal_env_get(char *const *env, const char *name)
{
    char **entry = find_variable(env, name);
    return entry ? *entry + strlen(name) + 1 : NULL;
}

int opal_env_set(char ***env, const char *name, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *value = format_text(format, args);
    va_end(args);

    char *entry;
    if (!value || asprintf(&entry, "%s=%s", name, value) < 0)
        entry = NULL;
    free(value);
    if (entry)
        opal_env_unset(*env, name);
    return append(env, opal_strv_count(*env), entry);
}

void opal_env_unset(char **env, const char *name)
{
    while ((env = find_variable(env, name))) {
        free(*env);
        memmove(env, env + 1, (opal_strv_count(env + 1) + 1) * sizeof *env);
    }
}

int opal_env_merge(char ***env, char *const *entries)
{
    int status = OPAL_OK;
    for (; !status && entries && *entries; entries++) {
        const char *equals = strchr(*entries, '=');
        if (!equals)
            continue;
        char *name = strndup(*entries, (size_t)(equals - *entries));
        status = name ? opal_env_set(env, name, "%s", equals + 1) : opal_fail_memory();
        free(name);
    }
    return status;
}
