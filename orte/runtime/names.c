/* SPDX-License-Identifier: BSD-3-Clause */
/* The HNP's name service. See struct orte_name_entry. */
#include "opal/event/loop.h"
#include "orte/runtime/hnp.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

/* An entry, or a lookup that waits for one. */
struct item {
    struct orte_name_entry entry;
    struct orte_rml_sender asker;
    struct event *timer;
    struct item *prev, *next;
};

static struct item *entries, *lookups;

static struct item *find(struct item *list, const char *name)
{
    while (list && strcmp(list->entry.name, name) != 0)
        list = list->next;
    return list;
}

/* Takes over what entry points to. */
static struct item *add(struct item **list, struct orte_name_entry *entry)
{
    struct item *item = calloc(1, sizeof *item);
    if (item) {
        item->entry = *entry;
        *entry = (struct orte_name_entry){0};
        DL_APPEND(*list, item);
    }
    return item;
}

static void drop(struct item **list, struct item *item)
{
    DL_DELETE(*list, item);
    if (item->timer)
        event_free(item->timer);
    orte_name_entry_clear(&item->entry);
    free(item);
}

static int not_found(const char *name)
{
    return opal_fail(OPAL_ERR_NOT_FOUND, "the name \"%s\" is not published", name);
}

/* Returns whether the entry is still there. */
static bool answer(const struct orte_rml_sender *asker, struct item *item)
{
    struct opal_dss *reply = opal_dss_create();
    orte_name_entry_codec(reply, &item->entry);
    orte_rml_reply(asker, OPAL_OK, reply);
    if (!item->entry.once)
        return true;
    drop(&entries, item);
    return false;
}

static int publish(const struct orte_rml_sender *from, struct orte_name_entry *entry)
{
    if (find(entries, entry->name))
        return opal_fail(OPAL_ERR_EXISTS, "the name \"%s\" is published already", entry->name);
    struct item *item = add(&entries, entry), *lookup;
    if (!item)
        return opal_fail_memory();
    for (bool stays = true; stays && (lookup = find(lookups, item->entry.name));) {
        stays = answer(&lookup->asker, item);
        drop(&lookups, lookup);
    }
    orte_rml_reply(from, OPAL_OK, NULL);
    return OPAL_OK;
}

static void give_up(evutil_socket_t fd, short what, void *arg)
{
    struct item *lookup = arg;
    orte_rml_reply(&lookup->asker, not_found(lookup->entry.name), NULL);
    drop(&lookups, lookup);
}

static int look_up(const struct orte_rml_sender *from, struct orte_name_entry *entry)
{
    struct item *item = find(entries, entry->name);
    if (item) {
        answer(from, item);
        return OPAL_OK;
    }
    if (entry->wait == 0)
        return not_found(entry->name);
    if (!(item = add(&lookups, entry)))
        return opal_fail_memory();
    item->asker = *from;
    struct timeval limit = opal_timeval(item->entry.wait);
    if (item->entry.wait > 0 && (!(item->timer = evtimer_new(opal_loop_base(), give_up, item)) ||
                                 evtimer_add(item->timer, &limit))) {
        drop(&lookups, item);
        return opal_fail_memory();
    }
    return OPAL_OK;
}

static int unpublish(const struct orte_rml_sender *from, struct orte_name_entry *entry)
{
    struct item *item = find(entries, entry->name);
    if (!item)
        return not_found(entry->name);
    drop(&entries, item);
    orte_rml_reply(from, OPAL_OK, NULL);
    return OPAL_OK;
}

/* Each answers by itself, unless it fails. */
static const struct service {
    uint32_t tag;
    int (*serve)(const struct orte_rml_sender *from, struct orte_name_entry *entry);
} services[] = {
    {ORTE_TAG_PUBLISH, publish},
    {ORTE_TAG_LOOKUP, look_up},
    {ORTE_TAG_UNPUBLISH, unpublish},
};

static void on_request(const struct orte_rml_sender *from, struct opal_dss *request, void *arg)
{
    const struct service *service = arg;
    struct orte_name_entry entry = {0};
    orte_name_entry_codec(request, &entry);
    int status = opal_dss_status(request);
    if (!status)
        status = entry.name ? service->serve(from, &entry)
                            : opal_fail(OPAL_ERR_BAD_MESSAGE, "no name was given");
    if (status)
        orte_rml_reply(from, status, NULL);
    orte_name_entry_clear(&entry);
}

int orte_names_serve(void)
{
    int status = OPAL_OK;
    for (size_t i = 0; i < OPAL_COUNT_OF(services) && !status; i++)
        status = orte_rml_recv_buffer_nb(OPAL_NAME_WILDCARD, services[i].tag, true, on_request,
                                         (void *)&services[i]);
    return status;
}

void orte_names_forget(struct opal_jobid owner)
{
    struct item *item, *next;
    DL_FOREACH_SAFE(entries, item, next)
        if (opal_jobid_equal(item->entry.owner, owner))
            drop(&entries, item);
    DL_FOREACH_SAFE(lookups, item, next)
        if (opal_jobid_equal(item->entry.owner, owner))
            give_up(-1, 0, item);
}
