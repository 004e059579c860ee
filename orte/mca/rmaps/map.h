/* SPDX-License-Identifier: BSD-3-Clause */
/* Which rank is on which node. A map's size grows with nodes, not ranks.
 *
 * Each program's ranks are dealt like cards: round after round, every share in turn gets its next
 * chunk, until it has its count. A block layout is one round, and a cyclic one has chunks of 1.
 * A node is the vpid of its daemon.
 */
#pragma once

#include "opal/dss/dss.h"

struct orte_share {
    uint32_t node, count, chunk;
    uint32_t offset; /* derived: the ranks that earlier shares get in the first round */
};

struct orte_deal {
    struct orte_share *shares;
    uint32_t share_count;

    /* Derived. */
    uint32_t first, size;             /* the program's ranks */
    uint32_t round_size, even_rounds; /* of the rounds in which every share gets a whole chunk */
};

struct orte_map {
    struct orte_deal *apps;
    uint32_t app_count;

    /* Derived. */
    uint32_t size;
    uint32_t node_limit; /* above the highest node */
    uint32_t nodes_used;
    uint32_t *node_sizes;
};

void orte_map_destroy(struct orte_map *map);

/* Unpacking creates *place, which the caller destroys also after an error. */
void orte_map_codec(struct opal_dss *dss, struct orte_map **place);

/* Of a rank below map->size. */
uint32_t orte_map_node_of(const struct orte_map *map, uint32_t rank);
uint32_t orte_map_app_of(const struct orte_map *map, uint32_t rank);

/* How many ranks a node has, and which, in rising order: ranks[i] has local rank i. */
uint32_t orte_map_node_size(const struct orte_map *map, uint32_t node);
void orte_map_node_ranks(const struct orte_map *map, uint32_t node, uint32_t *ranks);

/* Work out the derived fields of a map whose shares are complete. */
OPAL_MUST_CHECK int orte_map_finish(struct orte_map *map);
