/* SPDX-License-Identifier: BSD-3-Clause */
/* A job's key-value space, and the barrier that shares it among the daemons. */
#include "opal/util/strv.h"
#include "orte/mca/grpcomm/grpcomm.h"
#include "orte/mca/pmi/pmi1/pmi1.h"

#include <stdlib.h>
#include <string.h>

struct pair {
    char *value;
    UT_hash_handle hh;
    char key[];
};

static struct pair *find(struct space *space, const char *key)
{
    struct pair *pair;
    HASH_FIND_STR(space->pairs, key, pair);
    return pair;
}

static int store(struct space *space, const char *key, const char *value)
{
    struct pair *pair = find(space, key);
    char *copy = strdup(value);
    if (copy && !pair && (pair = calloc(1, sizeof *pair + strlen(key) + 1))) {
        memcpy(pair->key, key, strlen(key) + 1);
        OPAL_HASH_ADD_OR_FREE(space->pairs, key, strlen(key), pair);
    }
    if (!copy || !pair) {
        free(copy);
        return opal_fail_memory();
    }
    free(pair->value);
    pair->value = copy;
    return OPAL_OK;
}

int pmi1_put(struct space *space, const char *key, const char *value)
{
    if (!space->news)
        space->news = opal_dss_create();
    opal_dss_string(space->news, (char **)&key);
    opal_dss_string(space->news, (char **)&value);
    int status = opal_dss_status(space->news);
    return status ? status : store(space, key, value);
}

const char *pmi1_get(struct space *space, const char *key)
{
    const struct pair *pair = find(space, key);
    return pair ? pair->value : NULL;
}

/* Clients want the job's nodes numbered without gaps. Given no mapping, they swap host names. */
static int store_mapping(struct space *space)
{
    const struct orte_map *map = space->job->map;
    uint32_t *nodes = calloc(map->size + map->node_limit, sizeof *nodes);
    if (!nodes)
        return opal_fail_memory();
    uint32_t *ordinals = nodes + map->size, seen = 0;
    for (uint32_t rank = 0; rank < map->size; rank++) {
        uint32_t *ordinal = &ordinals[orte_map_node_of(map, rank)];
        if (!*ordinal)
            *ordinal = ++seen;
        nodes[rank] = *ordinal - 1;
    }
    char text[ORTE_PMI1_MAX_MAPPING + 1];
    bool fits = !orte_pmi1_format_mapping(nodes, map->size, text);
    free(nodes);
    return fits ? store(space, "PMI_process_mapping", text) : OPAL_OK;
}

/* What a parent puts for its children travels as the job's parent port, a line for each string. */
int pmi1_furnish(struct space *space)
{
    const char *port = space->job->parent_port;
    char **lines = NULL;
    int status = opal_strv_add_split(&lines, port ? port : "", "\n");
    for (char **line = lines; !status && line && line[0] && line[1]; line += 2)
        status = store(space, line[0], line[1]);
    opal_strv_free(lines);
    return status ? status : store_mapping(space);
}

static int take_news(struct space *space, struct opal_dss *all)
{
    while (orte_dss_has_more(all)) {
        char *key = NULL, *value = NULL;
        opal_dss_string(all, &key);
        opal_dss_string(all, &value);
        if (key && value && store(space, key, value))
            opal_dss_reject(all, OPAL_ERR_NO_MEMORY);
        free(key);
        free(value);
    }
    return opal_dss_status(all);
}

static void on_barrier_over(struct opal_dss *all, void *arg)
{
    struct space *space = arg;
    if (!all)
        return;
    int status = take_news(space, all);
    for (uint32_t i = 0; i < space->job->local.count && !status; i++) {
        space->clients[i].in_barrier = false;
        status = pmi1_reply(&space->clients[i], "cmd=barrier_out rc=0");
    }
    if (status)
        orte_job_tell(space->job, ORTE_NEWS_FAILED, 1, opal_error_text());
}

int pmi1_barrier(struct client *client)
{
    struct space *space = client->space;
    if (client->in_barrier)
        return opal_fail(OPAL_ERR_BAD_MESSAGE, "it is in a barrier already");
    client->in_barrier = true;
    if (++space->arrived < space->job->local.count)
        return OPAL_OK;
    struct opal_dss *news = space->news ? space->news : opal_dss_create();
    space->news = NULL;
    space->arrived = 0;
    struct opal_name all = {space->job->id, OPAL_ID_WILDCARD};
    return orte_grpcomm->fence(ORTE_TAG_PMI1_BARRIER, &all, 1, news, on_barrier_over, space);
}

void pmi1_clear(struct space *space)
{
    struct pair *pair = space->pairs, *next;
    HASH_CLEAR(hh, space->pairs);
    for (; pair; pair = next) {
        next = pair->hh.next;
        free(pair->value);
        free(pair);
    }
    opal_dss_destroy(space->news);
}
