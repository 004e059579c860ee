/* SPDX-License-Identifier: BSD-3-Clause */
/* How one process wakes another that sleeps in MPI. A doorbell lies in shared memory.
 *
 * The waker stores its data and then loads the state; the sleeper stores the state and then looks
 * for data. Only the sleeper puts a fence between the two, as one in the waker would stall every
 * send. So a store that is still on its way can be missed, and the sleeper makes up for it: it
 * looks once more after a while, and never sleeps without a time limit.
 */
#pragma once

#include "ompi/progress/core.h"

enum ompi_doorbell_state { OMPI_AWAKE, OMPI_ASLEEP_ON_FUTEX, OMPI_ASLEEP_ON_PIPE };

struct ompi_doorbell {
    _Atomic uint32_t state;
    int32_t pid;
    int32_t pipe; /* a descriptor of that process, for when it has sockets to watch as well */
    _Alignas(2 * OPAL_CACHE_LINE) struct ompi_presence presence; /* apart, as it changes often */
};

void ompi_doorbell_wake(struct ompi_doorbell *bell);

static inline void ompi_doorbell_ring(struct ompi_doorbell *bell)
{
    atomic_signal_fence(memory_order_seq_cst);
    if (OPAL_UNLIKELY(atomic_load_explicit(&bell->state, memory_order_relaxed) != OMPI_AWAKE))
        ompi_doorbell_wake(bell);
}
