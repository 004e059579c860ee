/* SPDX-License-Identifier: BSD-3-Clause */
/* Folding ranks of which the same thing is said. */
#include "orte/util/fold.h"

#include "opal/util/hash.h"

#include <event2/buffer.h>
#include <stdlib.h>

struct orte_fold {
    struct evbuffer *runs; /* before the current one, each with its comma */
    uint32_t first, last, count;
    UT_hash_handle hh;
    char text[];
};

static int end_run(struct orte_fold *group, char separator)
{
    int size = group->first == group->last
                   ? evbuffer_add_printf(group->runs, "%u", group->first)
                   : evbuffer_add_printf(group->runs, "%u-%u", group->first, group->last);

    return size < 0 || evbuffer_add(group->runs, &separator, 1) ? opal_fail_memory() : OPAL_OK;
}

static int add_group(struct orte_fold **fold, uint32_t rank, const char *text)
{
    size_t length = strlen(text);
    struct orte_fold *group = malloc(sizeof *group + length + 1);

    if (!group || !(group->runs = evbuffer_new())) {
        free(group);
        return opal_fail_memory();
    }
    group->first = group->last = rank;
    group->count = 1;
    memcpy(group->text, text, length + 1);
    if (OPAL_HASH_ADD(*fold, text, length, group))
        return OPAL_OK;
    evbuffer_free(group->runs);
    free(group);
    return opal_fail_memory();
}

int orte_fold_add(struct orte_fold **fold, uint32_t rank, const char *text)
{
    struct orte_fold *group;
    int status = OPAL_OK;

    HASH_FIND_STR(*fold, text, group);
    if (!group)
        return add_group(fold, rank, text);
    if (rank != group->last + 1) {
        status = end_run(group, ',');
        group->first = rank;
    }
    group->last = rank;
    group->count++;
    return status;
}

static int visit_group(struct orte_fold *group, orte_fold_visit_fn *visit, void *arg)
{
    const char *ranks = end_run(group, '\0') ? NULL : (char *)evbuffer_pullup(group->runs, -1);

    if (!ranks)
        return opal_fail_memory();
    visit(ranks, group->count, group->text, arg);
    return OPAL_OK;
}

int orte_fold_finish(struct orte_fold **fold, orte_fold_visit_fn *visit, void *arg)
{
    struct orte_fold *group = *fold;
    int status = OPAL_OK;

    HASH_CLEAR(hh, *fold);
    for (struct orte_fold *next; group; group = next) {
        next = group->hh.next;
        if (visit && status == OPAL_OK)
            status = visit_group(group, visit, arg);
        evbuffer_free(group->runs);
        free(group);
    }
    return status;
}
