/* SPDX-License-Identifier: BSD-3-Clause */
/* Mapping rank by rank: as a rankfile says, or in the sequence of a list of hosts. */
#include "orte/mca/rmaps/request.h"

static int place(struct orte_rmaps_request *request, const char *host)
{
    struct orte_candidate *candidate;
    int status = orte_rmaps_find(request, host, &candidate);

    if (status || (status = orte_rmaps_deal(request, candidate, 1, 1)))
        return status;
    /* Neighbours on one node make one share. */
    struct orte_deal *deal = request->deal;
    struct orte_share *last = &deal->shares[deal->share_count - 1];
    if (deal->share_count > 1 && last[-1].node == last->node) {
        last[-1].chunk = ++last[-1].count;
        deal->share_count--;
    }
    return OPAL_OK;
}

static int map_seats(struct orte_rmaps_request *request)
{
    const struct orte_policy *policy = request->policy;
    uint32_t end =
        request->app->count ? request->first_rank + request->app->count : policy->seat_count;

    if (!policy->seats)
        return opal_fail(OPAL_ERR_BAD_INPUT, "mapping by rankfile needs --rankfile FILE");
    if (end > policy->seat_count)
        return opal_fail(OPAL_ERR_BAD_INPUT, "%s has no line for rank %u", policy->rankfile,
                         policy->seat_count);
    for (uint32_t rank = request->first_rank; rank < end; rank++) {
        int status = place(request, policy->seats[rank].host);
        if (status)
            return opal_fail(status, "%s, rank %u: %s", policy->rankfile, rank, opal_error_text());
    }
    return OPAL_OK;
}

/* A program without hosts of its own goes on in the list of the one before. */
static int map_sequence(struct orte_rmaps_request *request)
{
    const struct orte_app_spec *owner = request->app;
    uint32_t first = 0;

    while (owner > request->spec->apps && !owner->hosts.count && !owner->hostfile.count)
        first += (--owner)->count;
    const struct orte_hosts *list = owner->hosts.count ? &owner->hosts : &owner->hostfile;
    if (!list->count)
        return opal_fail(OPAL_ERR_BAD_INPUT, "mapping by seq needs --hostfile or --host");
    uint32_t end = request->app->count ? first + request->app->count : list->count;
    if (end > list->count)
        return opal_fail(OPAL_ERR_BAD_INPUT,
                         "mapping by seq needs a host for each of %u ranks, but %s has %u", end,
                         list->origin, list->count);
    for (uint32_t i = first; i < end; i++) {
        int status = place(request, list->items[i].name);
        if (status)
            return status;
    }
    return OPAL_OK;
}

static int map_app(struct orte_rmaps_request *request)
{
    return request->policy->mapping == ORTE_MAP_BY_SEQ ? map_sequence(request) : map_seats(request);
}

const struct orte_rmaps_component mca_rmaps_rank_file_component = {
    .base = {.abi = OPAL_MCA_ABI,
             .version = ORTE_RMAPS_VERSION,
             .name = "rank_file",
             .priority = 40,
             .help = "Map as a rankfile says, or by seq"},
    .mappings = 1U << ORTE_MAP_BY_RANKFILE | 1U << ORTE_MAP_BY_SEQ,
    .map_app = map_app,
};
