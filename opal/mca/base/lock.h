/* SPDX-License-Identifier: BSD-3-Clause */
/* The one lock over settings, parameters, plugins and frameworks. It is recursive. */
#pragma once

#include <pthread.h>

extern pthread_mutex_t opal_mca_mutex;

static inline void opal_mca_unlock(const int *unused)
{
    pthread_mutex_unlock(&opal_mca_mutex);
}

/* Hold the lock until the end of the enclosing block. */
#define OPAL_MCA_LOCK()                                            \
    __attribute__((cleanup(opal_mca_unlock), unused)) int locked = \
        pthread_mutex_lock(&opal_mca_mutex)
