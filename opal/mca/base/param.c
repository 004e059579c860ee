/* SPDX-License-Identifier: BSD-3-Clause */
/* The store of settings, and the giving of their values to tables. */
#include "opal/mca/base/param.h"

#include "opal/mca/base/compat.h"
#include "opal/mca/base/lock.h"
#include "opal/util/hash.h"
#include "opal/util/text.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_NAME = 255, MOST_NAMES = 10000 };

/* A replaced entry is kept, since tables may point into it. */
struct entry {
    struct opal_setting setting; /* with the name as the user wrote it */
    char *key;                   /* our name */
    struct entry *replaced;
    UT_hash_handle hh;
};

struct registration {
    const struct opal_param *table;
    unsigned generation;
    UT_hash_handle hh;
};

pthread_mutex_t opal_mca_mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static struct entry *entries;
static struct registration *registrations;
static unsigned generation = 1; /* counts the changes to entries */

static struct entry *find_entry(const char *key)
{
    struct entry *entry;
    HASH_FIND_STR(entries, key, entry);
    return entry;
}

/* One block that holds all its strings. */
static struct entry *create_entry(struct opal_setting setting, const char *key)
{
    const char *file = setting.file ? setting.file : "";
    struct entry *entry = calloc(1, sizeof *entry + strlen(key) + strlen(setting.name) +
                                        strlen(setting.text) + strlen(file) + 4);
    if (!entry)
        return NULL;
    entry->key = (char *)(entry + 1);
    char *name = stpcpy(entry->key, key) + 1;
    char *text = stpcpy(name, setting.name) + 1;
    char *path = stpcpy(text, setting.text) + 1;
    stpcpy(path, file);
    entry->setting = (struct opal_setting){name, text, setting.source, setting.file ? path : NULL};
    return entry;
}

static int record_under(const char *key, struct opal_setting setting)
{
    struct entry *old = find_entry(key);
    if (old && old->setting.source > setting.source)
        return OPAL_OK;
    if (strlen(setting.name) > LONGEST_NAME)
        return opal_fail(OPAL_ERR_BAD_INPUT, "the name %.40s... is longer than %d bytes",
                         setting.name, LONGEST_NAME);
    if (!old && HASH_COUNT(entries) == MOST_NAMES)
        return opal_fail(OPAL_ERR_BAD_INPUT, "at most %d parameters can be set", MOST_NAMES);
    struct entry *entry = create_entry(setting, key);
    if (entry)
        HASH_ADD_STR(entries, key, entry);
    if (!entry || !entry->hh.tbl) {
        free(entry);
        return opal_fail_memory();
    }
    if (old)
        HASH_DEL(entries, old);
    entry->replaced = old;
    generation++;
    return OPAL_OK;
}

int opal_param_record(struct opal_setting setting)
{
    OPAL_MCA_LOCK();
    char *key = opal_compat_param_name(setting.name);
    int status = key ? record_under(key, setting) : opal_fail_memory();
    free(key);
    return status;
}

int opal_param_set(const char *name, const char *text, enum opal_param_source source)
{
    return opal_param_record((struct opal_setting){name, text, source});
}

const struct opal_setting *opal_param_setting(const char *name)
{
    OPAL_MCA_LOCK();
    char *key = opal_compat_param_name(name);
    struct entry *entry = find_entry(key ? key : name);
    free(key);
    return entry ? &entry->setting : NULL;
}

const struct opal_setting *opal_param_next_setting(const struct opal_setting *previous)
{
    OPAL_MCA_LOCK();
    struct entry *entry = previous ? ((const struct entry *)previous)->hh.next : entries;
    return entry ? &entry->setting : NULL;
}

const char *opal_param_origin(const struct opal_setting *setting)
{
    static const char *const names[] = {
        [OPAL_SOURCE_DEFAULT] = "default",         [OPAL_SOURCE_SYSTEM_FILE] = "system file",
        [OPAL_SOURCE_USER_FILE] = "user file",     [OPAL_SOURCE_TUNE_FILE] = "tune file",
        [OPAL_SOURCE_ENVIRONMENT] = "environment", [OPAL_SOURCE_COMMAND_LINE] = "command line",
    };
    if (!setting)
        return names[OPAL_SOURCE_DEFAULT];
    return setting->file ? setting->file : names[setting->source];
}

static int assign_int(const struct opal_param *param, const char *text)
{
    long number;
    int status = opal_parse_int(text, param->min, param->max, &number);
    if (!status)
        *(int *)param->value = (int)number;
    return status;
}

static int assign_choice(const struct opal_param *param, const char *text)
{
    const char *word = param->choices;
    for (int index = 0; *word; index++) {
        size_t length = strcspn(word, "|");
        if (strlen(text) == length && strncasecmp(word, text, length) == 0) {
            *(int *)param->value = index;
            return OPAL_OK;
        }
        word += length + (word[length] == '|');
    }
    return opal_fail(OPAL_ERR_BAD_INPUT, "'%s' is not one of %s", text, param->choices);
}

static int assign(const struct opal_param *param, const char *text)
{
    switch (param->type) {
    case OPAL_PARAM_TYPE_BOOL:
        return opal_parse_bool(text, param->value);
    case OPAL_PARAM_TYPE_INT:
        return assign_int(param, text);
    case OPAL_PARAM_TYPE_SIZE:
        return opal_parse_size(text, param->value);
    case OPAL_PARAM_TYPE_TIME:
        return opal_parse_time(text, param->value);
    case OPAL_PARAM_TYPE_CHOICE:
        return assign_choice(param, text);
    case OPAL_PARAM_TYPE_STRING:
        *(const char **)param->value = text;
        return OPAL_OK;
    }
    return opal_fail(OPAL_ERR_UNSUPPORTED, "its type is unknown");
}

/* An empty setting, as left by "export NAME=", means the default, except for a string. */
static int assign_strongest(const struct opal_param *param)
{
    const struct entry *entry = find_entry(param->name);
    const struct opal_setting *setting = entry ? &entry->setting : NULL;
    if (setting && !*setting->text && param->type != OPAL_PARAM_TYPE_STRING)
        setting = NULL;
    int status = assign(param, setting ? setting->text : param->default_text);
    if (status)
        opal_error_set("parameter %s (%s): %s", setting ? setting->name : param->name,
                       opal_param_origin(setting), opal_error_text());
    return status;
}

static struct registration *registration_of(const struct opal_param *table)
{
    struct registration *found;
    HASH_FIND_PTR(registrations, &table, found);
    if (found || !(found = calloc(1, sizeof *found)))
        return found;
    found->table = table;
    OPAL_HASH_ADD_OR_FREE(registrations, table, sizeof(void *), found);
    return found;
}

int opal_param_register(const struct opal_param *table)
{
    OPAL_MCA_LOCK();
    int status = opal_param_load();
    if (status || !table)
        return status;
    struct registration *registration = registration_of(table);
    if (!registration)
        return opal_fail_memory();
    if (registration->generation == generation)
        return OPAL_OK;
    for (const struct opal_param *param = table; param->name && !status; param++)
        status = assign_strongest(param);
    if (!status)
        registration->generation = generation;
    return status;
}
