/* SPDX-License-Identifier: BSD-3-Clause */
/* One description for every collective call. Data is seen in its packed form, which is the same on
 * all ranks whatever datatypes they use.
 */
#pragma once

#include "ompi/datatype/cursor.h"
#include "opal/util/copy.h"

enum ompi_coll_kind {
    OMPI_COLL_BARRIER,
    OMPI_COLL_BCAST,
    OMPI_COLL_GATHER,
    OMPI_COLL_GATHERV,
    OMPI_COLL_SCATTER,
    OMPI_COLL_SCATTERV,
    OMPI_COLL_ALLGATHER, /* and its v form */
    OMPI_COLL_ALLTOALL,
    OMPI_COLL_ALLTOALLV, /* and the w form */
    OMPI_COLL_REDUCE,
    OMPI_COLL_ALLREDUCE,
    OMPI_COLL_REDUCE_SCATTER,
    OMPI_COLL_SCAN,
    OMPI_COLL_EXSCAN,
    OMPI_COLL_NEIGHBOR_ALLGATHER,
    OMPI_COLL_NEIGHBOR_ALLTOALL,
    OMPI_COLL_KINDS,
};

enum { OMPI_COLL_MAX_COMPONENTS = 8 };

/* A bit that no call's tag has, for messages that must not be taken for those of the call. */
enum { OMPI_COLL_ASIDE_TAG = 1 << 4 };

/* A rule that was chosen, and what for. */
struct ompi_coll_choice {
    const struct ompi_coll_rule *rule;
    size_t bytes;
    unsigned traits; /* 0 unless the same call would get the same rule again */
    int component;
};

/* The ranks that take part in a call: a communicator, or some of one. */
struct ompi_coll_team {
    struct ompi_comm *comm;
    const int *members; /* their ranks in comm, or NULL for all of them in order */
    int size, rank;
    bool one_node;
    bool busy;                /* it has had a blocking call that coll_base_busy_after preceded */
    uint64_t nonblocking_end; /* 1 more than the number of its latest nonblocking call */
    int chosen;               /* the component whose rule was chosen last */
    void *kept[OMPI_COLL_MAX_COMPONENTS];             /* by each component */
    struct ompi_coll_choice choices[OMPI_COLL_KINDS]; /* the latest */
};

static inline int ompi_coll_member(const struct ompi_coll_team *team, int rank)
{
    return team->members ? team->members[rank] : rank;
}

/* What a rank sends or receives: a block for each rank, or one block that serves for all. */
struct ompi_coll_side {
    struct ompi_cursor first;
    size_t stride;                    /* the size of first where blocks follow it, else 0 */
    const struct ompi_cursor *blocks; /* instead, where they are uneven */
};

#define OMPI_COLL_UNKNOWN_BYTES SIZE_MAX

/* In a call that is in place, send and recv overlap. A broadcast has its buffer in both.
 * Reductions have their data in single runs of bytes.
 */
struct ompi_coll_call {
    struct ompi_coll_schedule *schedule; /* which receives its steps */
    struct ompi_coll_team *team;
    enum ompi_coll_kind kind;
    uint64_t number; /* of collectives of its form on the communicator before this one */
    int tag;
    int root;
    bool in_place;
    bool is_part; /* of another call, whose planning goes on after it */
    size_t bytes; /* in the largest block, where all ranks know that */
    struct ompi_coll_side send, recv;
};

/* The size bytes of data that begin start bytes on. */
static inline struct ompi_cursor ompi_coll_slice(struct ompi_cursor data, size_t start, size_t size)
{
    data.offset += start;
    data.size = data.offset + size;
    return data;
}

static inline bool ompi_coll_same_start(struct ompi_cursor a, struct ompi_cursor b)
{
    if (a.type || b.type)
        return a.type == b.type && a.base == b.base && a.offset == b.offset;
    return ompi_cursor_run(&a) == ompi_cursor_run(&b);
}

/* Copy now. Both have that many bytes left. */
static OPAL_ALWAYS_INLINE void ompi_coll_move(struct ompi_cursor to, struct ompi_cursor from,
                                              size_t size)
{
    if (OPAL_LIKELY(!to.type && !from.type)) {
        opal_copy_small(ompi_cursor_run(&to), ompi_cursor_run(&from), size);
        return;
    }
    struct ompi_cursor writer, reader;
    ompi_cursor_set(&writer, to);
    ompi_cursor_set(&reader, from);
    ompi_cursor_copy(&writer, &reader, size);
}

static inline struct ompi_cursor ompi_coll_block(const struct ompi_coll_side *side, int rank)
{
    const struct ompi_cursor *block = side->blocks ? &side->blocks[rank] : &side->first;
    size_t start = (size_t)rank * side->stride;
    return (struct ompi_cursor){block->base, block->type, block->size + start,
                                block->offset + start};
}

static inline size_t ompi_coll_block_size(const struct ompi_coll_side *side, int rank)
{
    return ompi_cursor_left(side->blocks ? &side->blocks[rank] : &side->first);
}

/* Sides that lie in plain memory. */
static inline struct ompi_coll_side ompi_coll_one_block(const void *bytes, size_t size)
{
    return (struct ompi_coll_side){.first = ompi_cursor_of_bytes(bytes, size)};
}

static inline struct ompi_coll_side ompi_coll_even_blocks(const void *bytes, size_t size)
{
    return (struct ompi_coll_side){.first = ompi_cursor_of_bytes(bytes, size), .stride = size};
}

/* A reduction's operand and result. */
static inline const char *ompi_coll_input(const struct ompi_coll_call *call)
{
    return ompi_cursor_run(&call->send.first);
}

static inline char *ompi_coll_output(const struct ompi_coll_call *call)
{
    return ompi_cursor_run(&call->recv.first);
}

/* The order of reductions. The result for the ranks from first up to end is that of the ranks
 * before the middle, combined with that of the rest. Every algorithm keeps to this one tree, so
 * the choice between them never shows in the bits of a result.
 */
static inline int ompi_coll_middle(int first, int end)
{
    return first + (end - first) / 2;
}
