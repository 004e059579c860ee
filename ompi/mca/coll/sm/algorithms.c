/* SPDX-License-Identifier: BSD-3-Clause */
/* What each collective posts and reads in a meeting. */
#include "ompi/mca/coll/sm/meeting.h"

static bool is_bulk(struct ompi_cursor piece)
{
    return !piece.type && ompi_cursor_left(&piece) > 4096;
}

static OPAL_ALWAYS_INLINE void write_piece(const struct ompi_sm_meeting *meeting,
                                           struct ompi_cursor piece, char *to)
{
    size_t size = ompi_cursor_left(&piece);
    if (is_bulk(piece) && (uintptr_t)to % OPAL_CACHE_LINE == 0)
        ompi_copy_to_shared(&meeting->place->copier, to, ompi_cursor_run(&piece), size);
    else
        ompi_coll_move(ompi_cursor_of_bytes(to, size), piece, size);
}

static OPAL_ALWAYS_INLINE void read_piece(struct ompi_cursor piece, const char *from)
{
    size_t size = ompi_cursor_left(&piece);
    if (is_bulk(piece))
        ompi_copy_from_shared(ompi_cursor_run(&piece), from, size);
    else
        ompi_coll_move(piece, ompi_cursor_of_bytes(from, size), size);
}

static void hear(struct ompi_sm_meeting *meeting, int first, int end)
{
    meeting->heard_first = first;
    meeting->heard_end = end;
}

static void put_own_block(struct ompi_sm_meeting *meeting, size_t index)
{
    write_piece(meeting, ompi_sm_piece(meeting, meeting->call->send.first, index),
                ompi_sm_post_of(meeting, index, meeting->call->team->rank));
}

static void put_block_for_each(struct ompi_sm_meeting *meeting, size_t index)
{
    const struct ompi_coll_call *call = meeting->call;
    int own = call->team->rank;
    for (int rank = 0; rank < call->team->size; rank++)
        if (rank != own)
            write_piece(meeting, ompi_sm_piece(meeting, ompi_coll_block(&call->send, rank), index),
                        ompi_sm_post_for(meeting, index, own, rank));
}

/* Moving data */

void ompi_sm_barrier(const struct ompi_coll_call *call)
{
    struct ompi_sm_meeting *meeting = ompi_sm_prepare(call, 0, 1, OMPI_SM_ALL_WAYS);
    if (meeting)
        ompi_sm_meet(meeting);
}

/* The root's size may differ from this rank's. */
static void get_from_root(struct ompi_sm_meeting *meeting, size_t index)
{
    read_piece(ompi_sm_piece(meeting, meeting->call->recv.first, index),
               ompi_sm_post_of(meeting, index, meeting->call->root));
}

void ompi_sm_bcast(const struct ompi_coll_call *call)
{
    struct ompi_sm_meeting *meeting = ompi_sm_prepare(call, call->bytes, 1, OMPI_SM_ONE_WAY);
    if (!meeting)
        return;
    hear(meeting, call->root, call->root + 1);
    if (call->team->rank == call->root)
        meeting->method.put = put_own_block;
    else
        meeting->method.get = get_from_root;
    ompi_sm_meet(meeting);
}

static void copy_own_piece(struct ompi_sm_meeting *meeting, size_t index)
{
    const struct ompi_coll_call *call = meeting->call;
    struct ompi_cursor from = ompi_coll_block(&call->send, call->team->rank);
    struct ompi_cursor to = ompi_coll_block(&call->recv, call->team->rank);
    if (ompi_coll_same_start(from, to))
        return;
    if (index == 0 && ompi_cursor_left(&from) > ompi_cursor_left(&to))
        ompi_coll_fail_size(call->schedule, call->team->comm->rank, ompi_cursor_left(&from),
                            ompi_cursor_left(&to));
    from = ompi_sm_piece(meeting, from, index);
    to = ompi_sm_piece(meeting, to, index);
    ompi_coll_move(to, from, OPAL_MIN(ompi_cursor_left(&from), ompi_cursor_left(&to)));
}

static void get_block_from_each(struct ompi_sm_meeting *meeting, size_t index)
{
    const struct ompi_coll_call *call = meeting->call;
    int own = call->team->rank;
    for (int rank = 0; rank < call->team->size; rank++)
        if (rank != own)
            read_piece(ompi_sm_piece(meeting, ompi_coll_block(&call->recv, rank), index),
                       call->kind == OMPI_COLL_ALLTOALL
                           ? ompi_sm_post_for(meeting, index, rank, own)
                           : ompi_sm_post_of(meeting, index, rank));
}

void ompi_sm_gather(const struct ompi_coll_call *call)
{
    struct ompi_sm_meeting *meeting = ompi_sm_prepare(call, call->bytes, 1, OMPI_SM_ONE_WAY);
    if (!meeting)
        return;
    if (call->team->rank == call->root) {
        meeting->method = (struct ompi_sm_method){NULL, get_block_from_each, copy_own_piece};
    } else {
        meeting->method.put = put_own_block;
        if (meeting->rounds == 1)
            hear(meeting, 0, 0);
    }
    ompi_sm_meet(meeting);
}

/* Only the root of a scatter has data, so it uses the slots of its readers. */
static void put_block_at_each(struct ompi_sm_meeting *meeting, size_t index)
{
    const struct ompi_coll_call *call = meeting->call;
    for (int rank = 0; rank < call->team->size; rank++)
        if (rank != call->root)
            write_piece(meeting, ompi_sm_piece(meeting, ompi_coll_block(&call->send, rank), index),
                        ompi_sm_post_of(meeting, index, rank));
}

static void get_from_own_slot(struct ompi_sm_meeting *meeting, size_t index)
{
    read_piece(ompi_sm_piece(meeting, meeting->call->recv.first, index),
               ompi_sm_post_of(meeting, index, meeting->call->team->rank));
}

void ompi_sm_scatter(const struct ompi_coll_call *call)
{
    struct ompi_sm_meeting *meeting = ompi_sm_prepare(call, call->bytes, 1, OMPI_SM_ONE_WAY);
    if (!meeting)
        return;
    hear(meeting, call->root, call->root + 1);
    if (call->team->rank == call->root)
        meeting->method = (struct ompi_sm_method){put_block_at_each, NULL, copy_own_piece};
    else
        meeting->method.get = get_from_own_slot;
    ompi_sm_meet(meeting);
}

void ompi_sm_allgather(const struct ompi_coll_call *call)
{
    /* Each rank reads all the posts of a round, which should fit in its cache. */
    size_t longest_post = call->team->size <= 4 ? OMPI_SM_ALL_WAYS : OMPI_SM_ONE_WAY;
    struct ompi_sm_meeting *meeting = ompi_sm_prepare(call, call->bytes, 1, longest_post);
    if (!meeting)
        return;
    meeting->method = (struct ompi_sm_method){put_own_block, get_block_from_each, copy_own_piece};
    ompi_sm_meet(meeting);
}

void ompi_sm_alltoall(const struct ompi_coll_call *call)
{
    struct ompi_sm_meeting *meeting =
        ompi_sm_prepare(call, call->bytes, call->team->size - 1, OMPI_SM_ALL_WAYS);
    if (!meeting)
        return;
    meeting->method =
        (struct ompi_sm_method){put_block_for_each, get_block_from_each, copy_own_piece};
    ompi_sm_meet(meeting);
}

/* Reductions, straight out of the other ranks' posts */

/* The operands of a round, and the tile of them that is being combined. */
struct operands {
    const struct ompi_sm_meeting *meeting;
    size_t index;
    const char *own;
    size_t end;
    bool addressed; /* each post has a piece for each rank */
    size_t start, size;
};

static OPAL_ALWAYS_INLINE struct operands operands_of(const struct ompi_sm_meeting *meeting,
                                                      size_t index, struct ompi_cursor own,
                                                      bool addressed)
{
    return (struct operands){meeting, index, own.base + own.offset, ompi_cursor_left(&own),
                             addressed};
}

/* Two ranks have no partial results, and so need no tiles. */
static inline bool next_tile(struct operands *operands)
{
    const struct ompi_coll_call *call = operands->meeting->call;
    operands->start += operands->size;
    operands->size = operands->end - operands->start;
    if (operands->size > OMPI_SM_TILE && call->team->size > 2)
        operands->size = OMPI_SM_TILE - OMPI_SM_TILE % call->schedule->reducer.unit;
    return operands->size;
}

static inline const char *operand(const struct operands *operands, int rank)
{
    const struct ompi_sm_meeting *meeting = operands->meeting;
    int own = meeting->call->team->rank;
    const char *piece = rank == own ? operands->own
                        : operands->addressed
                            ? ompi_sm_post_for(meeting, operands->index, rank, own)
                            : ompi_sm_post_of(meeting, operands->index, rank);
    return piece + operands->start;
}

static inline void combine(const struct operands *operands, const char *a, const char *b, char *out)
{
    struct ompi_coll_schedule *schedule = operands->meeting->call->schedule;
    int status = ompi_reducer_apply_packed(&schedule->reducer, a, b, out, operands->size);
    if (status)
        ompi_coll_fail(schedule, status);
}

static const char *fold_several(const struct operands *operands, int first, int end, char *out,
                                char *spare);

/* Combine the tiles of the ranks from first up to end, and return where the result is. spare has
 * a tile for each level of the tree.
 */
static OPAL_ALWAYS_INLINE const char *fold(const struct operands *operands, int first, int end,
                                           char *out, char *spare)
{
    return end - first == 1 ? operand(operands, first)
                            : fold_several(operands, first, end, out, spare);
}

static const char *fold_several(const struct operands *operands, int first, int end, char *out,
                                char *spare)
{
    int middle = ompi_coll_middle(first, end);
    char *next = spare + OMPI_SM_TILE;
    const char *lower = fold(operands, first, middle, spare, spare);
    combine(operands, lower, fold(operands, middle, end, next, next), out);
    return out;
}

static void fold_all(struct operands *operands, char *out)
{
    struct ompi_sm_place *place = operands->meeting->place;
    while (next_tile(operands))
        fold_several(operands, 0, place->team->size, out + operands->start, place->tiles);
}

static char *output_piece(const struct ompi_sm_meeting *meeting, size_t index)
{
    return ompi_coll_output(meeting->call) + index * meeting->piece;
}

static void get_whole(struct ompi_sm_meeting *meeting, size_t index)
{
    struct operands operands = operands_of(
        meeting, index, ompi_sm_piece(meeting, meeting->call->send.first, index), false);
    fold_all(&operands, output_piece(meeting, index));
}

/* Whoever wants the result works it out alone. */
void ompi_sm_reduce_whole(const struct ompi_coll_call *call)
{
    bool to_all = call->kind == OMPI_COLL_ALLREDUCE, root = call->team->rank == call->root;
    struct ompi_sm_meeting *meeting =
        ompi_sm_prepare(call, call->bytes, 1, to_all ? OMPI_SM_ALL_WAYS : OMPI_SM_ONE_WAY);
    if (!meeting)
        return;
    meeting->method.put = to_all || !root ? put_own_block : NULL;
    meeting->method.get = to_all || root ? get_whole : NULL;
    if (!meeting->method.get && meeting->rounds == 1)
        hear(meeting, 0, 0);
    ompi_sm_meet(meeting);
}

static void get_own_block(struct ompi_sm_meeting *meeting, size_t index)
{
    const struct ompi_coll_call *call = meeting->call;
    struct ompi_cursor own = ompi_coll_block(&call->send, call->team->rank);
    struct operands operands =
        operands_of(meeting, index, ompi_sm_piece(meeting, own, index), true);
    fold_all(&operands, output_piece(meeting, index));
}

void ompi_sm_reduce_scatter(const struct ompi_coll_call *call)
{
    struct ompi_sm_meeting *meeting =
        ompi_sm_prepare(call, call->bytes, call->team->size - 1, OMPI_SM_ALL_WAYS);
    if (!meeting)
        return;
    meeting->method = (struct ompi_sm_method){put_block_for_each, get_own_block};
    ompi_sm_meet(meeting);
}

/* Shared work: the ranks take turns along the vector, a piece each. A post has the operands for the
 * others' pieces of its round, and the result of the poster's piece from the round before.
 */
static struct ompi_cursor share_of(const struct ompi_sm_meeting *meeting, struct ompi_cursor vector,
                                   size_t index, int rank)
{
    return ompi_sm_piece(meeting, vector, index * (size_t)meeting->call->team->size + (size_t)rank);
}

static void put_shares(struct ompi_sm_meeting *meeting, size_t index)
{
    const struct ompi_coll_call *call = meeting->call;
    int own = call->team->rank;
    for (int rank = 0; rank < call->team->size; rank++) {
        char *to = ompi_sm_post_for(meeting, index, own, rank);
        if (rank != own) {
            write_piece(meeting, share_of(meeting, call->send.first, index, rank), to);
        } else if (index) {
            size_t earlier = index - 1;
            struct operands operands = operands_of(
                meeting, earlier, share_of(meeting, call->send.first, earlier, own), true);
            fold_all(&operands, to);
        }
    }
}

static void get_shares(struct ompi_sm_meeting *meeting, size_t index)
{
    const struct ompi_coll_call *call = meeting->call;
    for (int rank = 0; index && rank < call->team->size; rank++)
        read_piece(share_of(meeting, call->recv.first, index - 1, rank),
                   ompi_sm_post_for(meeting, index, rank, rank));
}

void ompi_sm_reduce_shared(const struct ompi_coll_call *call)
{
    size_t unit = call->schedule->reducer.unit, ranks = (size_t)call->team->size;
    size_t share = OPAL_ROUND_UP(call->bytes, ranks * unit) / ranks;
    struct ompi_sm_meeting *meeting =
        ompi_sm_prepare(call, share, call->team->size, OMPI_SM_ALL_WAYS);
    if (!meeting)
        return;
    meeting->lead = 1;
    meeting->rounds++;
    meeting->method.put = put_shares;
    if (call->kind == OMPI_COLL_ALLREDUCE || call->team->rank == call->root)
        meeting->method.get = get_shares;
    ompi_sm_meet(meeting);
}

/* The lower ranks count in aligned blocks, nearest first, as they do in a scan by messages. */
static void fold_prefix(const struct operands *operands, char *out)
{
    const struct ompi_coll_call *call = operands->meeting->call;
    const char *result = call->kind == OMPI_COLL_SCAN ? operand(operands, call->team->rank) : NULL;
    char *spare = operands->meeting->place->tiles;
    for (int end = call->team->rank; end; end &= end - 1) {
        const char *block = fold(operands, end & (end - 1), end, result ? spare : out, spare);
        if (result)
            combine(operands, block, result, out);
        result = result ? out : block;
    }
    if (result && result != out)
        opal_copy_small(out, result, operands->size);
}

static void get_prefix(struct ompi_sm_meeting *meeting, size_t index)
{
    struct operands operands = operands_of(
        meeting, index, ompi_sm_piece(meeting, meeting->call->send.first, index), false);
    while (next_tile(&operands))
        fold_prefix(&operands, output_piece(meeting, index) + operands.start);
}

void ompi_sm_scan(const struct ompi_coll_call *call)
{
    struct ompi_sm_meeting *meeting = ompi_sm_prepare(call, call->bytes, 1, OMPI_SM_ONE_WAY);
    if (!meeting)
        return;
    meeting->method.put = call->team->rank < call->team->size - 1 ? put_own_block : NULL;
    meeting->method.get = call->team->rank || call->kind == OMPI_COLL_SCAN ? get_prefix : NULL;
    if (meeting->rounds == 1)
        hear(meeting, 0, call->team->rank);
    ompi_sm_meet(meeting);
}
