/* SPDX-License-Identifier: BSD-3-Clause */
/* Checking one-sided operations, and handing them to the window's component. */
#include "ompi/win/calls.h"

static OPAL_COLD int refuse_epoch(const struct ompi_win *win, int rank)
{
    if (win->epoch == OMPI_EPOCH_START)
        return opal_fail(MPI_ERR_RMA_SYNC, "rank %d is not in the group of MPI_Win_start", rank);
    if (win->epoch == OMPI_EPOCH_LOCK)
        return opal_fail(MPI_ERR_RMA_SYNC, "rank %d is not locked", rank);
    return opal_fail(MPI_ERR_RMA_SYNC, "no epoch is open: call MPI_Win_fence, MPI_Win_start, "
                                       "MPI_Win_lock or MPI_Win_lock_all first");
}

static OPAL_COLD int refuse_range(const struct ompi_win_part *part,
                                  const struct ompi_rma_place *place)
{
    if (place->displacement < 0)
        return opal_fail(MPI_ERR_DISP, "target_disp is %jd, which is negative",
                         (intmax_t)place->displacement);
    return opal_fail(MPI_ERR_RMA_RANGE,
                     "%jd of %s at displacement %jd, in units of %jd bytes, do not fit in the %jd "
                     "bytes of rank %d's window",
                     (intmax_t)place->count, ompi_datatype_label(place->type),
                     (intmax_t)place->displacement, (intmax_t)part->unit, (intmax_t)part->size,
                     place->rank);
}

static OPAL_COLD int refuse_size(const char *from, size_t size, const char *to, size_t room)
{
    return opal_fail(MPI_ERR_TRUNCATE, "the %s has %zu bytes, but the %s has %zu", from, size, to,
                     room);
}

static inline bool fits(const struct ompi_win_part *part, const struct ompi_rma_place *place)
{
    const struct ompi_datatype *type = place->type;
    int64_t offset, reach, low, high;
    return !__builtin_mul_overflow(place->displacement, part->unit, &offset) &&
           !__builtin_mul_overflow(place->count - 1, type->extent, &reach) &&
           !__builtin_add_overflow(offset, type->true_lb, &offset) &&
           !__builtin_add_overflow(offset, OPAL_MIN(reach, 0), &low) &&
           !__builtin_add_overflow(offset, OPAL_MAX(reach, 0), &high) && low >= 0 &&
           high <= part->size - type->true_extent;
}

/* Set the operation's target, which has no bytes if there is nothing to do. */
static OPAL_ALWAYS_INLINE int aim(struct ompi_rma *rma, const struct ompi_rma_place *place,
                                  struct ompi_win *win)
{
    int64_t size;
    rma->rank = place->rank;
    rma->target = (struct ompi_cursor){0};
    if (OPAL_UNLIKELY(!ompi_win_is_open(win, place->rank)))
        return refuse_epoch(win, place->rank);
    if (OPAL_UNLIKELY(__builtin_mul_overflow(place->count, place->type->size, &size)))
        return opal_fail(MPI_ERR_COUNT, "target_count is more than any memory can hold");
    if (!size)
        return MPI_SUCCESS;
    const struct ompi_win_part *part = &win->parts[place->rank];
    if (OPAL_UNLIKELY(win->flavor != MPI_WIN_FLAVOR_DYNAMIC && !fits(part, place)))
        return refuse_range(part, place);
    uintptr_t address = part->base + place->displacement * part->unit;
    ompi_cursor_set(&rma->target, ompi_cursor_of((void *)address, place->count, place->type));
    return MPI_SUCCESS;
}

/* As in a message, the side that receives may have room to spare. */
static OPAL_ALWAYS_INLINE int issue(struct ompi_rma *rma, bool fetches, struct ompi_win *win,
                                    struct ompi_request **request)
{
    size_t size = rma->target.size, given = rma->origin.size;
    if (OPAL_UNLIKELY(given > size || (fetches && given && given < size)))
        return refuse_size("origin", given, "target", size);
    if (OPAL_UNLIKELY(fetches && size > rma->result.size))
        return refuse_size("target", size, "buffer for it", rma->result.size);
    if (fetches)
        rma->result.size = size;
    else
        rma->target.size = given;
    if (!rma->target.size)
        return MPI_SUCCESS;
    win->accessed = true;
    win->polling = fetches;
    return win->osc->issue(win, rma, request);
}

int ompi_win_copy(enum ompi_rma_kind kind, void *buffer, int64_t count,
                  const struct ompi_datatype *type, const struct ompi_rma_place *place,
                  struct ompi_win *win, struct ompi_request **request)
{
    struct ompi_rma rma;
    rma.kind = kind;
    rma.origin = rma.result = (struct ompi_cursor){0};
    if (kind == OMPI_RMA_PUT)
        ompi_cursor_set(&rma.origin, ompi_cursor_of(buffer, count, type));
    else
        ompi_cursor_set(&rma.result, ompi_cursor_of(buffer, count, type));
    if (place->rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    int status = aim(&rma, place, win);
    return status ? status : issue(&rma, kind == OMPI_RMA_GET, win, request);
}

/* Integers of one size pass for each other, as they do in messages. */
static bool is_alike(const struct ompi_datatype *a, const struct ompi_datatype *b)
{
    const struct ompi_datatype *x = ompi_datatype_basic(a), *y = ompi_datatype_basic(b);
    if (x == y || !a->size || !b->size)
        return true;
    return x && y && x->size == y->size &&
           (x->format == y->format || OPAL_MAX(x->format, y->format) < OMPI_FORMAT_HALF);
}

/* The operation has its origin and result. */
static OPAL_ALWAYS_INLINE int accumulate(struct ompi_rma *rma, bool fetches,
                                         const struct ompi_datatype *origin_type,
                                         const struct ompi_rma_place *place,
                                         const struct ompi_op *op, struct ompi_win *win,
                                         struct ompi_request **request)
{
    rma->kind = OMPI_RMA_ACCUMULATE;
    /* Programs describe an empty buffer as no bytes, whatever the operation. */
    int status =
        place->count ? ompi_reducer_init_one_sided(&rma->reducer, op, place->type) : MPI_SUCCESS;
    if (status || place->rank == MPI_PROC_NULL)
        return status;
    if (origin_type != place->type && rma->origin.size && op->handle != MPI_REPLACE &&
        !is_alike(origin_type, place->type))
        return opal_fail(MPI_ERR_TYPE, "%s and %s are not made of the same predefined type",
                         ompi_datatype_label(origin_type), ompi_datatype_label(place->type));
    status = aim(rma, place, win);
    return status ? status : issue(rma, fetches, win, request);
}

static inline struct ompi_cursor operands(const void *origin, int64_t count,
                                          const struct ompi_datatype *type,
                                          const struct ompi_op *op)
{
    return op->handle == MPI_NO_OP ? (struct ompi_cursor){0} : ompi_cursor_of(origin, count, type);
}

static inline uint64_t load_word(const void *from, size_t size)
{
    uint32_t half;
    uint64_t whole;
    return size == sizeof half ? *(uint32_t *)memcpy(&half, from, sizeof half)
                               : *(uint64_t *)memcpy(&whole, from, sizeof whole);
}

static inline void store_word(void *to, uint64_t value, size_t size)
{
    if (size == sizeof value)
        memcpy(to, &value, sizeof value);
    else
        memcpy(to, &(uint32_t){(uint32_t)value}, sizeof(uint32_t));
}

/* The shortcut for counters, flags and locks. Returns false, having done nothing, for anything
 * else. The buffers that the action has no use for are NULL.
 */
static OPAL_ALWAYS_INLINE bool try_word(enum ompi_word_action action, const void *origin,
                                        const void *compare, void *result,
                                        const struct ompi_datatype *type, int rank,
                                        int64_t displacement, struct ompi_win *win)
{
    size_t size = (size_t)type->size;
    if ((type->family != OMPI_FAMILY_C_INTEGER && type->family != OMPI_FAMILY_INTEGER) ||
        (size != sizeof(uint64_t) && size != sizeof(uint32_t)) || !win->osc->try_word)
        return false;
    struct ompi_rma_word word = {action,
                                 rank,
                                 ompi_win_reach(win, rank, displacement, size),
                                 size,
                                 origin ? load_word(origin, size) : 0,
                                 compare ? load_word(compare, size) : 0};
    if (!word.memory || (uintptr_t)word.memory & (size - 1) || !win->osc->try_word(win, &word))
        return false;
    if (result)
        store_word(result, word.old, size);
    win->polling = action == OMPI_WORD_READ || (result && word.old == win->last_word);
    win->last_word = word.old;
    return true;
}

static OPAL_ALWAYS_INLINE bool try_op_on_word(const struct ompi_op *op, const void *origin,
                                              void *result, const struct ompi_datatype *type,
                                              int rank, int64_t displacement, struct ompi_win *win)
{
    bool adds = op->handle == MPI_SUM, reads = op->handle == MPI_NO_OP;
    return (adds || reads || op->handle == MPI_REPLACE) &&
           try_word(adds    ? OMPI_WORD_ADD
                    : reads ? OMPI_WORD_READ
                            : OMPI_WORD_REPLACE,
                    reads ? NULL : origin, NULL, result, type, rank, displacement, win);
}

int ompi_accumulate(const void *origin, int64_t origin_count,
                    const struct ompi_datatype *origin_type, int rank, int64_t displacement,
                    int64_t count, const struct ompi_datatype *type, const struct ompi_op *op,
                    struct ompi_win *win, struct ompi_request **request)
{
    if (request)
        *request = &ompi_request_done;
    if (count == 1 && origin_count == 1 && origin_type == type &&
        try_op_on_word(op, origin, NULL, type, rank, displacement, win))
        return MPI_SUCCESS;
    struct ompi_rma_place place = {rank, displacement, count, type};
    struct ompi_rma rma;
    ompi_cursor_set(&rma.origin, operands(origin, origin_count, origin_type, op));
    rma.result = (struct ompi_cursor){0};
    return accumulate(&rma, false, origin_type, &place, op, win, request);
}

int ompi_get_accumulate(const void *origin, int64_t origin_count,
                        const struct ompi_datatype *origin_type, void *result, int64_t result_count,
                        const struct ompi_datatype *result_type, int rank, int64_t displacement,
                        int64_t count, const struct ompi_datatype *type, const struct ompi_op *op,
                        struct ompi_win *win, struct ompi_request **request)
{
    if (request)
        *request = &ompi_request_done;
    if (count == 1 && result_count == 1 && result_type == type &&
        (op->handle == MPI_NO_OP || (origin_count == 1 && origin_type == type)) &&
        try_op_on_word(op, origin, result, type, rank, displacement, win))
        return MPI_SUCCESS;
    struct ompi_rma_place place = {rank, displacement, count, type};
    struct ompi_rma rma;
    ompi_cursor_set(&rma.origin, operands(origin, origin_count, origin_type, op));
    ompi_cursor_set(&rma.result, ompi_cursor_of(result, result_count, result_type));
    return accumulate(&rma, true, origin_type, &place, op, win, request);
}

int ompi_fetch_and_op(const void *origin, void *result, const struct ompi_datatype *type, int rank,
                      int64_t displacement, const struct ompi_op *op, struct ompi_win *win)
{
    if (try_op_on_word(op, origin, result, type, rank, displacement, win))
        return MPI_SUCCESS;
    if (OPAL_UNLIKELY(!type->predefined))
        return opal_fail(MPI_ERR_TYPE, "datatype is %s, which is not predefined",
                         ompi_datatype_label(type));
    struct ompi_rma_place place = {rank, displacement, 1, type};
    struct ompi_rma rma;
    ompi_cursor_set(&rma.origin, operands(origin, 1, type, op));
    ompi_cursor_set(&rma.result, ompi_cursor_of(result, 1, type));
    return accumulate(&rma, true, type, &place, op, win, NULL);
}

static bool can_be_compared(const struct ompi_datatype *type)
{
    const unsigned families = 1 << OMPI_FAMILY_C_INTEGER | 1 << OMPI_FAMILY_INTEGER |
                              1 << OMPI_FAMILY_LOGICAL | 1 << OMPI_FAMILY_BYTE;
    const struct ompi_datatype *basic = ompi_datatype_basic(type);
    return type->predefined && basic && families >> basic->family & 1;
}

int ompi_compare_and_swap(const void *origin, const void *compare, void *result,
                          const struct ompi_datatype *type, int rank, int64_t displacement,
                          struct ompi_win *win)
{
    if (try_word(OMPI_WORD_SWAP, origin, compare, result, type, rank, displacement, win))
        return MPI_SUCCESS;
    if (OPAL_UNLIKELY(!can_be_compared(type)))
        return opal_fail(MPI_ERR_TYPE,
                         "datatype is %s, which is not a predefined integer, logical or byte type",
                         ompi_datatype_label(type));
    if (rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    struct ompi_rma rma;
    int status = aim(&rma, &(struct ompi_rma_place){rank, displacement, 1, type}, win);
    if (status)
        return status;
    char values[2 * OMPI_RMA_LARGEST_SWAP];
    size_t size = (size_t)type->size;
    memcpy(values, origin, size);
    memcpy(values + size, compare, size);
    rma.kind = OMPI_RMA_SWAP;
    ompi_cursor_set(&rma.origin, ompi_cursor_of_bytes(values, 2 * size));
    ompi_cursor_set(&rma.result, ompi_cursor_of_bytes(result, size));
    win->accessed = win->polling = true;
    return win->osc->issue(win, &rma, NULL);
}
