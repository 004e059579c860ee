/* SPDX-License-Identifier: BSD-3-Clause */
/* The nodes of an HNP, by index and by name. */
#include "opal/util/hash.h"
#include "orte/cmdline/fields.h"
#include "orte/mca/ras/base/local.h"
#include "orte/mca/ras/ras.h"
#include "orte/runtime/protocol.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

struct name {
    UT_hash_handle hh;
    uint32_t node;
    char text[]; /* in lower case */
};

struct known_machine {
    UT_hash_handle hh; /* by description */
    struct orte_machine *machine;
};

struct orte_allocation_private {
    struct name *names;
    struct known_machine *machines;
    char *origin;
};

static size_t lower_case(char key[static 256], const char *name)
{
    size_t length = 0;

    for (; name[length] && length < 256; length++)
        key[length] = (char)tolower((unsigned char)name[length]);
    return length;
}

bool orte_allocation_find(const struct orte_allocation *allocation, const char *name,
                          uint32_t *node)
{
    char key[256];
    size_t length = lower_case(key, name);
    struct name *entry;

    HASH_FIND(hh, allocation->private->names, key, length, entry);
    *node = entry ? entry->node : 0;
    return entry || orte_ras_is_local(name);
}

static int add_name(struct orte_allocation *allocation, const char *name, uint32_t node)
{
    char key[256];
    size_t length = lower_case(key, name);
    struct name *entry = malloc(sizeof *entry + length);

    if (!entry)
        return opal_fail_memory();
    entry->node = node;
    memcpy(entry->text, key, length);
    if (OPAL_HASH_ADD_OR_FREE(allocation->private->names, text, length, entry))
        return OPAL_OK;
    return opal_fail_memory();
}

static int find_or_add(struct orte_allocation *allocation, const struct orte_host *host,
                       uint32_t *node)
{
    if (orte_allocation_find(allocation, host->name, node))
        return OPAL_OK;
    if (host->local)
        return add_name(allocation, host->name, 0);
    if (allocation->node_count > ORTE_MAX_NODES)
        return opal_fail(OPAL_ERR_BAD_INPUT, "a job can have at most %d nodes", ORTE_MAX_NODES);
    *node = allocation->node_count++;
    int status = orte_field_set(&allocation->nodes[*node].name, host->name);
    return status ? status : add_name(allocation, host->name, *node);
}

static int add_mention(struct orte_allocation *allocation, const struct orte_host *host)
{
    uint32_t index;
    int status = find_or_add(allocation, host, &index);

    if (status)
        return status;
    struct orte_node *node = &allocation->nodes[index];
    if (!node->listed)
        allocation->listed[allocation->listed_count++] = index;
    node->slots = orte_host_add_slots(host, node->slots, node->listed);
    node->listed = true;
    node->max_slots = OPAL_MIN(node->max_slots + host->max_slots, ORTE_MAX_RANKS);
    if (host->slots)
        node->limit = allocation->private->origin;
    if (host->port)
        node->port = host->port;
    return host->user ? orte_field_set(&node->user, host->user) : OPAL_OK;
}

static int fill(struct orte_allocation *allocation, const struct orte_hosts *hosts)
{
    int status = orte_field_set(&allocation->nodes[0].name, orte_host_name());

    if (!status && hosts->origin)
        status = orte_field_set(&allocation->private->origin, hosts->origin);
    for (uint32_t i = 0; !status && i < hosts->count; i++)
        if (!strchr("^+", *hosts->items[i].name))
            status = add_mention(allocation, &hosts->items[i]);
    if (!status && !allocation->listed_count)
        status = add_mention(allocation, &(struct orte_host){.name = "localhost", .detect = true});
    return status;
}

int orte_allocation_create(const struct orte_hosts *hosts, struct orte_allocation **result)
{
    struct orte_allocation *allocation = calloc(1, sizeof *allocation);
    int status;

    if (allocation && (allocation->private = calloc(1, sizeof *allocation->private)) &&
        (allocation->nodes = calloc(hosts->count + 1, sizeof *allocation->nodes)) &&
        (allocation->listed = calloc(hosts->count + 1, sizeof *allocation->listed))) {
        allocation->node_count = 1;
        status = fill(allocation, hosts);
    } else {
        status = opal_fail_memory();
    }
    if (status)
        orte_allocation_destroy(allocation);
    *result = status ? NULL : allocation;
    return status;
}

static void destroy_private(struct orte_allocation_private *private)
{
    struct name *name = private->names;
    struct known_machine *known = private->machines;

    HASH_CLEAR(hh, private->names);
    HASH_CLEAR(hh, private->machines);
    for (struct name *next; name; name = next) {
        next = name->hh.next;
        free(name);
    }
    for (struct known_machine *next; known; known = next) {
        next = known->hh.next;
        orte_machine_destroy(known->machine);
        free(known);
    }
    free(private->origin);
    free(private);
}

void orte_allocation_destroy(struct orte_allocation *allocation)
{
    if (!allocation)
        return;
    for (uint32_t i = 0; i < allocation->node_count; i++) {
        free(allocation->nodes[i].name);
        free(allocation->nodes[i].user);
    }
    if (allocation->private)
        destroy_private(allocation->private);
    free(allocation->nodes);
    free(allocation->listed);
    free(allocation);
}

/* Consumes description. NULL without memory. */
static struct orte_machine *remember(struct orte_allocation_private *private, char *description)
{
    struct known_machine *known;

    HASH_FIND_STR(private->machines, description, known);
    if (known) {
        free(description);
        return known->machine;
    }
    struct orte_machine *machine = orte_machine_create(description);
    if (machine && (known = malloc(sizeof *known))) {
        known->machine = machine;
        HASH_ADD_KEYPTR(hh, private->machines, description, strlen(description), known);
        if (known->hh.tbl)
            return machine;
    }
    free(known);
    orte_machine_destroy(machine);
    return NULL;
}

int orte_allocation_learn(struct orte_allocation *allocation, uint32_t node, struct opal_dss *dss)
{
    char *description = NULL;

    opal_dss_string(dss, &description);
    if (!description || node >= allocation->node_count) {
        free(description);
        return opal_fail(OPAL_ERR_BAD_MESSAGE, "daemon %u did not describe its node", node);
    }
    allocation->nodes[node].machine = remember(allocation->private, description);
    return allocation->nodes[node].machine ? OPAL_OK : opal_fail_memory();
}

struct orte_machine *orte_node_machine(const struct orte_node *node)
{
    return node->machine ? node->machine : orte_machine_local();
}

int orte_node_slots(const struct orte_node *node, bool hwthread_cpus, uint32_t *slots)
{
    struct orte_machine *machine = orte_node_machine(node);

    if ((*slots = node->slots))
        return OPAL_OK;
    int status = orte_machine_load(machine);
    if (!status)
        *slots = orte_machine_count(
            machine, hwthread_cpus ? ORTE_OBJECT_HWTHREAD : ORTE_OBJECT_CORE, machine->allowed);
    return status;
}

int orte_allocation_slots(const struct orte_allocation *allocation, bool hwthread_cpus,
                          uint32_t *total)
{
    *total = 0;
    for (uint32_t i = 0; i < allocation->listed_count; i++) {
        uint32_t slots;
        int status =
            orte_node_slots(&allocation->nodes[allocation->listed[i]], hwthread_cpus, &slots);
        if (status)
            return status;
        *total = OPAL_MIN(*total + slots, ORTE_MAX_RANKS);
    }
    return OPAL_OK;
}
