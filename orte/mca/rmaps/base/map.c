/* SPDX-License-Identifier: BSD-3-Clause */
/* Which rank is on which node. */
#include "orte/mca/rmaps/map.h"

#include "orte/cmdline/hosts.h"

#include <stdlib.h>

void orte_map_destroy(struct orte_map *map)
{
    if (!map)
        return;
    for (uint32_t i = 0; i < map->app_count; i++)
        free(map->apps[i].shares);
    free(map->apps);
    free(map->node_sizes);
    free(map);
}

static int finish_deal(struct orte_map *map, struct orte_deal *deal)
{
    deal->first = map->size;
    deal->round_size = 0;
    deal->even_rounds = UINT32_MAX;
    for (uint32_t i = 0; i < deal->share_count; i++) {
        struct orte_share *share = &deal->shares[i];
        if (!share->chunk || share->chunk > share->count || share->node > ORTE_MAX_NODES)
            return opal_fail(OPAL_ERR_BAD_MESSAGE, "a job's map is not valid");
        if (share->count > ORTE_MAX_RANKS - map->size)
            return opal_fail(OPAL_ERR_BAD_INPUT, "a job can have at most %d ranks", ORTE_MAX_RANKS);
        share->offset = deal->round_size;
        deal->round_size += share->chunk;
        deal->even_rounds = OPAL_MIN(deal->even_rounds, share->count / share->chunk);
        map->size += share->count;
        map->node_limit = OPAL_MAX(map->node_limit, share->node + 1);
    }
    deal->size = map->size - deal->first;
    return OPAL_OK;
}

int orte_map_finish(struct orte_map *map)
{
    for (uint32_t i = 0; i < map->app_count; i++) {
        int status = finish_deal(map, &map->apps[i]);
        if (status)
            return status;
    }
    if (!map->size)
        return opal_fail(OPAL_ERR_BAD_INPUT, "the job has no ranks");
    if (!(map->node_sizes = calloc(map->node_limit, sizeof *map->node_sizes)))
        return opal_fail_memory();
    for (uint32_t i = 0; i < map->app_count; i++) {
        for (uint32_t k = 0; k < map->apps[i].share_count; k++) {
            const struct orte_share *share = &map->apps[i].shares[k];
            map->nodes_used += !map->node_sizes[share->node];
            map->node_sizes[share->node] += share->count;
        }
    }
    return OPAL_OK;
}

void orte_map_codec(struct opal_dss *dss, struct orte_map **place)
{
    if (opal_dss_unpacking(dss))
        *place = calloc(1, sizeof **place);
    struct orte_map *map = *place;
    if (!map) {
        opal_dss_reject(dss, opal_fail_memory());
        return;
    }
    map->apps = opal_dss_array(dss, map->apps, &map->app_count, sizeof *map->apps);
    for (uint32_t i = 0; i < map->app_count; i++) {
        struct orte_deal *deal = &map->apps[i];
        deal->shares = opal_dss_array(dss, deal->shares, &deal->share_count, sizeof *deal->shares);
        for (uint32_t k = 0; k < deal->share_count; k++) {
            opal_dss_u32(dss, &deal->shares[k].node);
            opal_dss_u32(dss, &deal->shares[k].count);
            opal_dss_u32(dss, &deal->shares[k].chunk);
        }
    }
    if (opal_dss_unpacking(dss) && !opal_dss_status(dss) && orte_map_finish(map))
        opal_dss_reject(dss, OPAL_ERR_BAD_MESSAGE);
}

uint32_t orte_map_app_of(const struct orte_map *map, uint32_t rank)
{
    uint32_t low = 0, high = map->app_count;

    while (high - low > 1) {
        uint32_t middle = (low + high) / 2;
        *(map->apps[middle].first <= rank ? &low : &high) = middle;
    }
    return low;
}

/* The ranks that a share has got before a round. */
static uint32_t dealt(const struct orte_share *share, uint32_t round)
{
    return (uint32_t)OPAL_MIN((uint64_t)round * share->chunk, share->count);
}

/* Where in its deal a share's turn of a round begins. */
static uint32_t turn_start(const struct orte_deal *deal, uint32_t share, uint32_t round)
{
    uint32_t start = 0;

    if (round < deal->even_rounds)
        return round * deal->round_size + deal->shares[share].offset;
    for (uint32_t i = 0; i < deal->share_count; i++)
        start += dealt(&deal->shares[i], round + (i < share));
    return start;
}

static uint32_t node_in_even_round(const struct orte_deal *deal, uint32_t position)
{
    uint32_t low = 0, high = deal->share_count;

    while (high - low > 1) {
        uint32_t middle = (low + high) / 2;
        *(deal->shares[middle].offset <= position ? &low : &high) = middle;
    }
    return deal->shares[low].node;
}

static uint32_t node_in_uneven_round(const struct orte_deal *deal, uint32_t position)
{
    uint32_t round = deal->even_rounds;
    uint32_t high = round + deal->size - round * deal->round_size;

    while (high - round > 1) {
        uint32_t middle = (round + high) / 2;
        *(turn_start(deal, 0, middle) <= position ? &round : &high) = middle;
    }
    uint32_t end = turn_start(deal, 0, round);
    for (const struct orte_share *share = deal->shares;; share++)
        if ((end += dealt(share, round + 1) - dealt(share, round)) > position)
            return share->node;
}

uint32_t orte_map_node_of(const struct orte_map *map, uint32_t rank)
{
    const struct orte_deal *deal = &map->apps[orte_map_app_of(map, rank)];
    uint32_t position = rank - deal->first;

    if (position / deal->round_size < deal->even_rounds)
        return node_in_even_round(deal, position % deal->round_size);
    return node_in_uneven_round(deal, position);
}

uint32_t orte_map_node_size(const struct orte_map *map, uint32_t node)
{
    return node < map->node_limit ? map->node_sizes[node] : 0;
}

static int by_value(const void *a, const void *b)
{
    return (int)*(const uint32_t *)a - (int)*(const uint32_t *)b;
}

static uint32_t *list_share(const struct orte_deal *deal, uint32_t index, uint32_t *ranks)
{
    const struct orte_share *share = &deal->shares[index];

    for (uint32_t i = 0; i < share->count; i++)
        ranks[i] = i % share->chunk ? ranks[i - 1] + 1
                                    : deal->first + turn_start(deal, index, i / share->chunk);
    return ranks + share->count;
}

void orte_map_node_ranks(const struct orte_map *map, uint32_t node, uint32_t *ranks)
{
    uint32_t *next = ranks;

    for (const struct orte_deal *deal = map->apps; deal < map->apps + map->app_count; deal++)
        for (uint32_t i = 0; i < deal->share_count; i++)
            if (deal->shares[i].node == node)
                next = list_share(deal, i, next);
    if (next > ranks)
        qsort(ranks, (size_t)(next - ranks), sizeof *ranks, by_value);
}
