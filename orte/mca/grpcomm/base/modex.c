/* SPDX-License-Identifier: BSD-3-Clause */
#include "orte/mca/grpcomm/modex.h"

#include "opal/util/hash.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

struct value {
    char *key;
    void *bytes;
    size_t size;
    struct value *next;
};

struct record {
    struct opal_name proc;
    uint32_t round;
    struct value *values;
    UT_hash_handle hh;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct record *records;

static struct opal_name self;
static uint32_t own_round;
static const struct orte_exchange *exchange;

static void drop_values(struct record *record)
{
    while (record->values) {
        struct value *value = record->values;
        record->values = value->next;
        free(value->key);
        free(value->bytes);
        free(value);
    }
}

static struct record *find_record(struct opal_name proc)
{
    struct record *record;
    HASH_FIND(hh, records, &proc, sizeof proc, record);
    return record;
}

static struct value *find_value(const struct record *record, const char *key)
{
    struct value *value = record ? record->values : NULL;
    while (value && strcmp(value->key, key) != 0)
        value = value->next;
    return value;
}

static struct record *open_record(struct opal_name proc, uint32_t round)
{
    struct record *record = find_record(proc);
    if (!record && (record = calloc(1, sizeof *record))) {
        record->proc = proc;
        OPAL_HASH_ADD_OR_FREE(records, proc, sizeof proc, record);
    }
    if (record && record->round < round) {
        drop_values(record);
        record->round = round;
    }
    return record;
}

static void *duplicate(const void *bytes, size_t size)
{
    void *copy = malloc(size + 1);
    return copy && size ? memcpy(copy, bytes, size) : copy;
}

static int store(struct record *record, const char *key, const void *bytes, size_t size)
{
    struct value *value = find_value(record, key);
    void *copy = record ? duplicate(bytes, size) : NULL;
    if (copy && !value && (value = calloc(1, sizeof *value))) {
        if ((value->key = strdup(key))) {
            LL_PREPEND(record->values, value);
        } else {
            free(value);
            value = NULL;
        }
    }
    if (!copy || !value) {
        free(copy);
        return opal_fail_memory();
    }
    free(value->bytes);
    value->bytes = copy;
    value->size = size;
    return OPAL_OK;
}

bool orte_modex_has(struct opal_name proc, uint32_t round, const char *key)
{
    pthread_mutex_lock(&lock);
    const struct record *record = find_record(proc);
    bool has = record && record->round >= round && (!key || find_value(record, key));
    pthread_mutex_unlock(&lock);
    return has;
}

int orte_modex_pack(struct opal_name proc, struct opal_dss *dss)
{
    pthread_mutex_lock(&lock);
    struct record *record = find_record(proc);
    if (record) {
        opal_dss_name(dss, &proc);
        opal_dss_u32(dss, &record->round);
        for (struct value *value = record->values; value; value = value->next) {
            opal_dss_string(dss, &value->key);
            opal_dss_bytes(dss, &value->bytes, &value->size);
        }
        opal_dss_string(dss, &(char *){NULL});
    }
    pthread_mutex_unlock(&lock);
    return record ? opal_dss_status(dss)
                  : opal_fail(OPAL_ERR_NOT_FOUND, "%s has published nothing",
                              opal_name_print(proc).text);
}

/* Returns whether more may follow. Without a record the value is skipped. */
static bool merge_value(struct opal_dss *dss, struct record *record)
{
    char *key = NULL;
    const void *bytes = NULL;
    size_t size = 0;
    opal_dss_string(dss, &key);
    if (!key)
        return false;
    opal_dss_view(dss, &bytes, &size);
    if (record && !opal_dss_status(dss) && store(record, key, bytes, size))
        opal_dss_reject(dss, OPAL_ERR_NO_MEMORY);
    free(key);
    return true;
}

int orte_modex_merge(struct opal_dss *dss)
{
    struct opal_name proc = {0};
    uint32_t round = 0;
    opal_dss_name(dss, &proc);
    opal_dss_u32(dss, &round);
    int status = opal_dss_status(dss);
    if (status)
        return status;
    pthread_mutex_lock(&lock);
    struct record *record = open_record(proc, round);
    while (merge_value(dss, record && record->round == round ? record : NULL))
        continue;
    pthread_mutex_unlock(&lock);
    return record ? opal_dss_status(dss) : opal_fail_memory();
}

void orte_modex_purge_unless(struct opal_name procs, bool (*keep)(struct opal_name proc))
{
    struct record *record, *next;
    pthread_mutex_lock(&lock);
    HASH_ITER(hh, records, record, next) {
        if (opal_name_compare(OPAL_NAME_ALL | OPAL_NAME_WILD, procs, record->proc) ||
            (keep && keep(record->proc)))
            continue;
        HASH_DEL(records, record);
        drop_values(record);
        free(record);
    }
    pthread_mutex_unlock(&lock);
}

void orte_grpcomm_purge_proc_attrs(struct opal_name procs)
{
    orte_modex_purge_unless(procs, NULL);
}

void orte_modex_open(struct opal_name name, uint32_t round)
{
    self = name;
    own_round = round;
}

void orte_modex_use(const struct orte_exchange *means)
{
    exchange = means;
}

void orte_modex_close(void)
{
    exchange = NULL;
    orte_grpcomm_purge_proc_attrs(OPAL_NAME_WILDCARD);
}

uint32_t orte_modex_round(void)
{
    return own_round;
}

int orte_grpcomm_set_proc_attr(const char *key, const void *bytes, size_t size)
{
    pthread_mutex_lock(&lock);
    int status = store(open_record(self, own_round), key, bytes, size);
    pthread_mutex_unlock(&lock);
    return status;
}

int orte_grpcomm_commit(void)
{
    pthread_mutex_lock(&lock);
    int status = open_record(self, own_round) ? OPAL_OK : opal_fail_memory();
    pthread_mutex_unlock(&lock);
    if (status || !exchange)
        return status;
    struct opal_dss *values = opal_dss_create();
    if (!(status = orte_modex_pack(self, values)))
        return exchange->commit(values);
    opal_dss_destroy(values);
    return status;
}

static int fetch_if_missing(struct opal_name proc, const char *key)
{
    bool ours = proc.job.family == self.job.family;
    if (!exchange || opal_name_equal(proc, self) || orte_modex_has(proc, 0, ours ? key : NULL))
        return OPAL_OK;
    return exchange->fetch(proc, key);
}

int orte_grpcomm_get_proc_attr(struct opal_name proc, const char *key, void **bytes, size_t *size)
{
    int status = fetch_if_missing(proc, key);
    if (status)
        return status;
    pthread_mutex_lock(&lock);
    const struct value *value = find_value(find_record(proc), key);
    if (!value)
        status = opal_fail(OPAL_ERR_NOT_FOUND, "%s has not published \"%s\"",
                           opal_name_print(proc).text, key);
    else if (!(*bytes = duplicate(value->bytes, *size = value->size)))
        status = opal_fail_memory();
    pthread_mutex_unlock(&lock);
    return status;
}

int orte_grpcomm_export_proc_attrs(struct opal_name proc, struct opal_dss *dss)
{
    int status = fetch_if_missing(proc, NULL);
    return status ? status : orte_modex_pack(proc, dss);
}

int orte_grpcomm_fence_start(void)
{
    return exchange ? exchange->fence_start() : OPAL_OK;
}

static bool is_self(struct opal_name proc)
{
    return opal_name_equal(proc, self);
}

int orte_grpcomm_fence_test(double seconds, bool *done)
{
    *done = !exchange;
    int status = exchange ? exchange->fence_test(seconds, done) : OPAL_OK;
    if (*done)
        orte_modex_purge_unless((struct opal_name){self.job, OPAL_ID_WILDCARD}, is_self);
    return status;
}
