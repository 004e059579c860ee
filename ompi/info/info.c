/* SPDX-License-Identifier: BSD-3-Clause */
#include "ompi/info/info.h"

#include "ompi/instance/environment.h"
#include "opal/util/text.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

struct entry {
    char *key, *value;
};

struct ompi_info {
    struct ompi_object object;
    struct entry *entries;
    int count, room;
};

static struct ompi_info environment;

struct ompi_info *ompi_info_from(MPI_Info handle)
{
    if (!ompi_handle_is_predefined(handle))
        return ompi_object_from(handle, OMPI_KIND_INFO);
    if (handle != MPI_INFO_ENV)
        return NULL;
    if (!environment.entries && ompi_environment_describe(NULL, &environment))
        return NULL;
    return &environment;
}

MPI_Info ompi_info_handle(struct ompi_info *info)
{
    if (info == &environment)
        return MPI_INFO_ENV;
    return info ? (MPI_Info)info : MPI_INFO_NULL;
}

int ompi_info_create(struct ompi_info **info)
{
    if (!(*info = calloc(1, sizeof **info)))
        return opal_fail_memory();
    (*info)->object.kind = OMPI_KIND_INFO;
    return MPI_SUCCESS;
}

static void free_entries(struct ompi_info *info)
{
    for (int i = 0; i < info->count; i++) {
        free(info->entries[i].key);
        free(info->entries[i].value);
    }
    free(info->entries);
}

void ompi_info_destroy(struct ompi_info *info)
{
    if (!info)
        return;
    ompi_object_retire(&info->object);
    free_entries(info);
    free(info);
}

__attribute__((destructor)) void ompi_info_reset_environment(void)
{
    free_entries(&environment);
    environment = (struct ompi_info){0};
}

int ompi_info_free(struct ompi_info *info)
{
    if (info == &environment)
        return opal_fail(MPI_ERR_INFO, "info is MPI_INFO_ENV, which cannot be freed");
    ompi_info_destroy(info);
    return MPI_SUCCESS;
}

int ompi_info_finish(int status, struct ompi_info **info)
{
    if (status) {
        ompi_info_destroy(*info);
        *info = NULL;
    }
    return status;
}

static struct entry *find(const struct ompi_info *info, const char *key)
{
    for (int i = 0; info && i < info->count; i++)
        if (!strcmp(info->entries[i].key, key))
            return &info->entries[i];
    return NULL;
}

static int append(struct ompi_info *info, const char *key, const char *value)
{
    if (info->count == info->room) {
        int room = OPAL_MAX(2 * info->room, 4);
        struct entry *more = reallocarray(info->entries, room, sizeof *more);
        if (!more)
            return opal_fail_memory();
        info->entries = more;
        info->room = room;
    }
    struct entry entry = {strdup(key), strdup(value)};
    if (!entry.key || !entry.value) {
        free(entry.key);
        free(entry.value);
        return opal_fail_memory();
    }
    info->entries[info->count++] = entry;
    return MPI_SUCCESS;
}

int ompi_info_set(struct ompi_info *info, const char *key, const char *value)
{
    if (strlen(value) > MPI_MAX_INFO_VAL)
        return opal_fail(MPI_ERR_INFO_VALUE, "value has %zu characters, and the limit is %d",
                         strlen(value), MPI_MAX_INFO_VAL);
    struct entry *entry = find(info, key);
    if (!entry)
        return append(info, key, value);
    char *copy = strdup(value);
    if (!copy)
        return opal_fail_memory();
    free(entry->value);
    entry->value = copy;
    return MPI_SUCCESS;
}

int ompi_info_setf(struct ompi_info *info, const char *key, const char *format, ...)
{
    char value[MPI_MAX_INFO_VAL];
    va_list args;
    va_start(args, format);
    vsnprintf(value, sizeof value, format, args);
    va_end(args);
    return ompi_info_set(info, key, value);
}

int ompi_info_set_all(struct ompi_info *info, const char *const *pairs)
{
    int status = MPI_SUCCESS;
    for (; !status && pairs[0]; pairs += 2)
        if (pairs[1])
            status = ompi_info_setf(info, pairs[0], "%s", pairs[1]);
    return status;
}

int ompi_info_create_from(const char *const *pairs, struct ompi_info **info)
{
    int status = ompi_info_create(info);
    return status ? status : ompi_info_finish(ompi_info_set_all(*info, pairs), info);
}

int ompi_info_dup(const struct ompi_info *info, struct ompi_info **copy)
{
    int status = ompi_info_create(copy);
    for (int i = 0; !status && info && i < info->count; i++)
        status = append(*copy, info->entries[i].key, info->entries[i].value);
    return ompi_info_finish(status, copy);
}

int ompi_info_delete(struct ompi_info *info, const char *key)
{
    struct entry *entry = find(info, key);
    if (!entry)
        return opal_fail(MPI_ERR_INFO_NOKEY, "key is \"%s\", which info does not have", key);
    free(entry->key);
    free(entry->value);
    info->count--;
    memmove(entry, entry + 1, (info->entries + info->count - entry) * sizeof *entry);
    return MPI_SUCCESS;
}

const char *ompi_info_get(const struct ompi_info *info, const char *key)
{
    const struct entry *entry = find(info, key);
    return entry ? entry->value : NULL;
}

bool ompi_info_get_bool(const struct ompi_info *info, const char *key, bool otherwise)
{
    const char *text = ompi_info_get(info, key);
    bool value;
    return text && !opal_parse_bool(text, &value) ? value : otherwise;
}

void ompi_copy_string(const char *text, int *length, char *to)
{
    if (*length > 0)
        snprintf(to, *length, "%s", text);
    *length = (int)strlen(text) + 1;
}

int ompi_info_get_string(const struct ompi_info *info, const char *key, int *room, char *value,
                         int *found)
{
    const char *text = ompi_info_get(info, key);
    if ((*found = text != NULL))
        ompi_copy_string(text, room, value);
    return MPI_SUCCESS;
}

int ompi_info_get_value(const struct ompi_info *info, const char *key, int limit, char *value,
                        int *found)
{
    int room = OPAL_MIN(limit, MPI_MAX_INFO_VAL) + 1;
    return ompi_info_get_string(info, key, &room, value, found);
}

int ompi_info_get_length(const struct ompi_info *info, const char *key, int *length, int *found)
{
    const char *text = ompi_info_get(info, key);
    if ((*found = text != NULL))
        *length = (int)strlen(text);
    return MPI_SUCCESS;
}

int ompi_info_count(const struct ompi_info *info, int *count)
{
    *count = info ? info->count : 0;
    return MPI_SUCCESS;
}

int ompi_info_key_at(const struct ompi_info *info, int index, char *key)
{
    int count = info ? info->count : 0;
    if (index < 0 || index >= count)
        return opal_fail(MPI_ERR_ARG, "n is %d, but info has %d keys", index, count);
    snprintf(key, MPI_MAX_INFO_KEY, "%s", info->entries[index].key);
    return MPI_SUCCESS;
}
