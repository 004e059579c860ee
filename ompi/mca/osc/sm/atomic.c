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

/* Returns whether atomic instructions may be applied to the rank's memory, until the visit ends. */
static inline bool begin_visit(struct ompi_win *win, int rank)
{
    atomic_store(&desk_of(win, win->rank)->visiting, 1 + rank);
    return !atomic_load(&desk_of(win, rank)->guard);
}

static inline void end_visit(struct ompi_win *win)
{
    atomic_store_explicit(&desk_of(win, win->rank)->visiting, 0, memory_order_release);
}

/* Defines a function that gives one instruction, and returns the old value. */
#define DEFINE_INSTRUCT(name, type)                                \
    static inline type name(const struct ompi_rma_word *word)      \
    {                                                              \
        _Atomic(type) *target = word->memory;                      \
        type operand = (type)word->operand, old = (type)word->old; \
        if (word->action == OMPI_WORD_ADD)                         \
            return atomic_fetch_add(target, operand);              \
        if (word->action == OMPI_WORD_READ)                        \
            return atomic_load(target);                            \
        if (word->action == OMPI_WORD_REPLACE)                     \
            return atomic_exchange(target, operand);               \
        atomic_compare_exchange_strong(target, &old, operand);     \
        return old;                                                \
    }

DEFINE_INSTRUCT(instruct_32, uint32_t)
DEFINE_INSTRUCT(instruct_64, uint64_t)

bool sm_try_word(struct ompi_win *win, struct ompi_rma_word *word)
{
    bool unguarded = begin_visit(win, word->rank);
    if (unguarded)
        word->old = word->size == sizeof(uint64_t) ? instruct_64(word) : instruct_32(word);
    end_visit(win);
    return unguarded;
}

/* Defines a function that updates one word in any way. The operand and the result may be NULL. */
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
    bool unguarded = begin_visit(win, rma->rank);
    if (unguarded)
        update_words(rma, word);
    end_visit(win);
    return unguarded;
}

void sm_apply_mapped(struct ompi_win *win, struct ompi_rma *rma)
{
    if (rma->kind < OMPI_RMA_ACCUMULATE)
        ompi_rma_apply(rma);
    else if (!try_words(win, rma))
        apply_guarded(win, rma);
}
