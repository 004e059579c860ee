/* SPDX-License-Identifier: BSD-3-Clause */
/* Operations on mapped memory.
 *
 * An accumulate of a few words uses atomic instructions, and any other takes the target's guard and
 * uses vector instructions. The two exclude each other in a way that costs the first kind no shared
 * cache line: it says on its own desk where it is, and the guard's holder waits until nobody is.
 */
#include "ompi/mca/osc/sm/sm.h"

#include "ompi/progress/core.h"

#include <sched.h>
#include <unistd.h>

enum { MOST_WORDS = 4 };

void sm_pause(unsigned *steps)
{
    enum { SPINS = 200, YIELDS = 200, NAP_US = 200 };
    if (++*steps < SPINS)
        ompi_core_relax();
    else if (*steps < SPINS + YIELDS)
        sched_yield();
    else
        usleep(NAP_US);
}

void sm_take_guard(struct desk *desk)
{
    unsigned steps = 0;
    while (atomic_load_explicit(&desk->guard, memory_order_relaxed) ||
           atomic_exchange(&desk->guard, true))
        sm_pause(&steps);
}

static OPAL_NOINLINE void apply_guarded(struct ompi_win *win, struct ompi_rma *rma)
{
    struct desk *desk = desk_of(win, rma->rank);
    unsigned steps = 0;
    sm_take_guard(desk);
    for (int rank = 0; rank < win->size; rank++)
        while (atomic_load(&desk_of(win, rank)->visiting) == 1 + rma->rank)
            sm_pause(&steps);
    ompi_rma_apply(rma);
    sm_release_guard(desk);
}

static inline bool is_integer_sum(const struct ompi_reducer *reducer)
{
    return reducer->op->handle == MPI_SUM &&
           ompi_datatype_basic(reducer->type)->format < OMPI_FORMAT_HALF;
}

/* Defines a function that updates one word. The operand and the result may be NULL. */
#define DEFINE_UPDATE(name, word)                                                          \
    static inline void name(const struct ompi_rma *rma, void *memory, const char *operand, \
                            char *result)                                                  \
    {                                                                                      \
        _Atomic(word) *target = memory;                                                    \
        word given = 0, old, updated;                                                      \
        if (operand)                                                                       \
            memcpy(&given, operand, sizeof given);                                         \
        if (!operand) {                                                                    \
            old = atomic_load(target);                                                     \
        } else if (rma->kind == OMPI_RMA_SWAP) {                                           \
            memcpy(&old, operand + sizeof old, sizeof old);                                \
            atomic_compare_exchange_strong(target, &old, given);                           \
        } else if (is_integer_sum(&rma->reducer)) {                                        \
            old = atomic_fetch_add(target, given);                                         \
        } else if (rma->reducer.op->handle == MPI_REPLACE) {                               \
            old = atomic_exchange(target, given);                                          \
        } else {                                                                           \
            old = atomic_load_explicit(target, memory_order_relaxed);                      \
            do                                                                             \
                rma->reducer.kernel(&given, &old, &updated, sizeof old);                   \
            while (!atomic_compare_exchange_weak(target, &old, updated));                  \
        }                                                                                  \
        if (result)                                                                        \
            memcpy(result, &old, sizeof old);                                              \
    }

DEFINE_UPDATE(update_8, uint8_t)
DEFINE_UPDATE(update_16, uint16_t)
DEFINE_UPDATE(update_32, uint32_t)
DEFINE_UPDATE(update_64, uint64_t)

static inline void update_words(const struct ompi_rma *rma, size_t word)
{
    for (size_t at = 0; at < rma->target.size; at += word) {
        void *memory = rma->target.base + at;
        const char *operand = rma->origin.size ? rma->origin.base + at : NULL;
        char *result = rma->result.size ? rma->result.base + at : NULL;
        if (word == sizeof(uint64_t))
            update_64(rma, memory, operand, result);
        else if (word == sizeof(uint32_t))
            update_32(rma, memory, operand, result);
        else if (word == sizeof(uint16_t))
            update_16(rma, memory, operand, result);
        else
            update_8(rma, memory, operand, result);
    }
}

static inline bool is_few_words(const struct ompi_rma *rma, size_t word)
{
    return word <= sizeof(uint64_t) && !((word | (uintptr_t)rma->target.base) & (word - 1)) &&
           rma->target.size <= MOST_WORDS * word && !rma->target.type && !rma->origin.type &&
           !rma->result.type;
}

static inline bool try_words(struct ompi_win *win, const struct ompi_rma *rma)
{
    size_t word = ompi_rma_unit(rma);
    if (!is_few_words(rma, word))
        return false;
    struct desk *own = desk_of(win, win->rank);
    atomic_store(&own->visiting, 1 + rma->rank);
    bool unguarded = !atomic_load(&desk_of(win, rma->rank)->guard);
    if (unguarded)
        update_words(rma, word);
    atomic_store_explicit(&own->visiting, 0, memory_order_release);
    return unguarded;
}

void sm_apply_mapped(struct ompi_win *win, struct ompi_rma *rma)
{
    if (rma->kind < OMPI_RMA_ACCUMULATE)
        ompi_rma_apply(rma);
    else if (!try_words(win, rma))
        apply_guarded(win, rma);
}
