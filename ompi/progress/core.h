/* SPDX-License-Identifier: BSD-3-Clause */
/* What a rank learns about its core by yielding it. Nobody says whether the core is shared, or with
 * what, and that changes as programs come and go.
 */
#pragma once

#include "opal/util/compiler.h"

#include <stdatomic.h>

/* Where a rank is, for its peers to see. It lies in shared memory. */
struct ompi_presence {
    _Atomic int32_t cpu;  /* where it last ran */
    _Atomic bool running; /* false while it has yielded or sleeps */
};

extern struct ompi_core {
    bool crowded; /* recent yields let something else run */
    struct ompi_presence *presence;
} ompi_core;

/* Show this rank's presence in another place. */
void ompi_core_show_presence(struct ompi_presence *presence);

/* Around anything that gives up the core. Leaving also lets other threads in. */
int ompi_core_leave(void);
void ompi_core_return(int depth);

void ompi_core_yield(void);

/* Whether yields have lately lost the core for whole time slices, to something that never yields.
 */
bool ompi_core_is_hogged(void);

/* A pause in a spinning loop. */
static inline void ompi_core_relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}
