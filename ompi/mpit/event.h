/* SPDX-License-Identifier: BSD-3-Clause */
/* The events that tools can listen to through MPI_T. */
#pragma once

#include "opal/util/compiler.h"

#include <mpi.h>

enum ompi_event { OMPI_EVENT_UNEXPECTED, OMPI_EVENT_WAKE, OMPI_EVENT_COUNT };

extern struct ompi_listener *ompi_listeners;

OPAL_COLD void ompi_event_deliver(enum ompi_event event, const MPI_Count *fields);

/* The fields are those of the event's row in event.c. */
#define ompi_event_raise(event, ...)                               \
    do {                                                           \
        if (OPAL_UNLIKELY(ompi_listeners))                         \
            ompi_event_deliver(event, (MPI_Count[]){__VA_ARGS__}); \
    } while (0)
