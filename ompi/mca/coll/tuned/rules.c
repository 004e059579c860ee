/* SPDX-License-Identifier: BSD-3-Clause */
/* coll/tuned: which algorithm serves which call.
 *
 * Among few ranks, direct messages take one hop where a tree takes several. On one node, where
 * ranks may share cores, every hop can cost a context switch, so trees there are flat for longer.
 */
#include "ompi/mca/coll/tuned/tuned.h"

enum { KIB = 1024 };

static const struct ompi_coll_rule barrier_rules[] = {
    {"direct", ompi_tuned_barrier_direct, .max_ranks = 4},
    {"star", ompi_tuned_barrier_star, OMPI_COLL_ONE_NODE, .max_ranks = 64},
    {"dissemination", ompi_tuned_barrier_dissemination},
    {0},
};

static const struct ompi_coll_rule bcast_rules[] = {
    {"direct", ompi_coll_direct_scatter, .max_ranks = 3},
    {"direct", ompi_coll_direct_scatter, OMPI_COLL_ONE_NODE, .max_ranks = 64, .max_bytes = KIB},
    {"binomial", ompi_tuned_bcast_binomial, OMPI_COLL_ONE_NODE},
    {"binomial", ompi_tuned_bcast_binomial, .max_bytes = 256 * KIB},
    {"pipeline", ompi_tuned_bcast_pipeline},
    {0},
};

static const struct ompi_coll_rule gather_rules[] = {
    {"direct", ompi_coll_direct_gather, .max_ranks = 2},
    {"direct", ompi_coll_direct_gather, .max_ranks = 8, .max_bytes = 128 * KIB},
    {"direct", ompi_coll_direct_gather, OMPI_COLL_ONE_NODE, .max_ranks = 64},
    {"binomial", ompi_tuned_gather_binomial, .max_bytes = 4 * KIB},
    {"direct", ompi_coll_direct_gather, .max_bytes = 128 * KIB},
    {"invited", ompi_coll_invited_gather},
    {0},
};

static const struct ompi_coll_rule gatherv_rules[] = {{"direct", ompi_coll_direct_gather}, {0}};

static const struct ompi_coll_rule scatter_rules[] = {
    {"direct", ompi_coll_direct_scatter, .max_ranks = 8},
    {"direct", ompi_coll_direct_scatter, OMPI_COLL_ONE_NODE, .max_ranks = 64},
    {"binomial", ompi_tuned_scatter_binomial, .max_bytes = 4 * KIB},
    {"direct", ompi_coll_direct_scatter},
    {0},
};

static const struct ompi_coll_rule scatterv_rules[] = {{"direct", ompi_coll_direct_scatter}, {0}};

static const struct ompi_coll_rule allgather_rules[] = {
    {"direct", ompi_coll_direct_exchange, .max_ranks = 4},
    {"direct", ompi_coll_direct_exchange, OMPI_COLL_ONE_NODE, .max_ranks = 16},
    {"bruck", ompi_tuned_allgather_bruck, .max_bytes = 8 * KIB},
    {"ring", ompi_tuned_allgather_ring},
    {0},
};

static const struct ompi_coll_rule alltoall_rules[] = {
    {"direct", ompi_coll_direct_exchange, OMPI_COLL_NOT_IN_PLACE, .max_ranks = 16},
    {"swap", ompi_tuned_alltoall_swap, .max_ranks = 16},
    {"bruck", ompi_tuned_alltoall_bruck, .max_bytes = 256},
    {"direct", ompi_coll_direct_exchange, OMPI_COLL_NOT_IN_PLACE},
    {"swap", ompi_tuned_alltoall_swap},
    {0},
};

static const struct ompi_coll_rule alltoallv_rules[] = {
    {"direct", ompi_coll_direct_exchange, OMPI_COLL_NOT_IN_PLACE},
    {"swap", ompi_tuned_alltoall_swap},
    {0},
};

static const struct ompi_coll_rule reduce_rules[] = {
    {"direct", ompi_tuned_reduce_direct, OMPI_COLL_ONE_NODE, .max_ranks = 64, .max_bytes = KIB},
    {"binomial", ompi_tuned_reduce_binomial, .max_ranks = 3},
    {"binomial", ompi_tuned_reduce_binomial, .max_bytes = 64 * KIB},
    {"halving", ompi_tuned_halving},
    {0},
};

static const struct ompi_coll_rule allreduce_rules[] = {
    {"direct", ompi_tuned_allreduce_direct, .max_ranks = 4, .max_bytes = KIB},
    {"tree", ompi_coll_reduce_then_bcast, OMPI_COLL_ONE_NODE, .max_bytes = KIB},
    {"doubling", ompi_tuned_allreduce_doubling, OMPI_COLL_SEVERAL_NODES, .max_bytes = 64 * KIB},
    {"doubling", ompi_tuned_allreduce_doubling, .max_ranks = 3, .max_bytes = 128 * KIB},
    {"doubling", ompi_tuned_allreduce_doubling, .max_bytes = 16 * KIB},
    {"halving", ompi_tuned_halving},
    {0},
};

static const struct ompi_coll_rule reduce_scatter_rules[] = {
    {"direct", ompi_tuned_allreduce_direct, .max_ranks = 16},
    {"tree", ompi_tuned_reduce_scatter_tree, .max_bytes = 512},
    {"direct", ompi_tuned_allreduce_direct},
    {0},
};

static const struct ompi_coll_rule scan_rules[] = {{"doubling", ompi_tuned_scan_doubling}, {0}};
static const struct ompi_coll_rule neighbour_rules[] = {{"direct", ompi_tuned_neighbours}, {0}};

const struct ompi_coll_component mca_coll_tuned_component = {
    .base = {.abi = OPAL_MCA_ABI,
             .version = OMPI_COLL_VERSION,
             .name = "tuned",
             .priority = 30,
             .help = "Trees, rings and exchanges of messages, for any communicator"},
    .rules =
        {
            [OMPI_COLL_BARRIER] = barrier_rules,
            [OMPI_COLL_BCAST] = bcast_rules,
            [OMPI_COLL_GATHER] = gather_rules,
            [OMPI_COLL_GATHERV] = gatherv_rules,
            [OMPI_COLL_SCATTER] = scatter_rules,
            [OMPI_COLL_SCATTERV] = scatterv_rules,
            [OMPI_COLL_ALLGATHER] = allgather_rules,
            [OMPI_COLL_ALLTOALL] = alltoall_rules,
            [OMPI_COLL_ALLTOALLV] = alltoallv_rules,
            [OMPI_COLL_REDUCE] = reduce_rules,
            [OMPI_COLL_ALLREDUCE] = allreduce_rules,
            [OMPI_COLL_REDUCE_SCATTER] = reduce_scatter_rules,
            [OMPI_COLL_SCAN] = scan_rules,
            [OMPI_COLL_EXSCAN] = scan_rules,
            [OMPI_COLL_NEIGHBOR_ALLGATHER] = neighbour_rules,
            [OMPI_COLL_NEIGHBOR_ALLTOALL] = neighbour_rules,
        },
};
