/* SPDX-License-Identifier: BSD-3-Clause */
/* A file's shared pointer. It is a word in rank 0's memory, and needs no side file. Ranks that
 * share that memory change it themselves. Others ask rank 0, which answers whenever it is in MPI.
 */
#pragma once

#include "ompi/communicator/communicator.h"
#include "opal/util/shm.h"

struct ompi_shared_pointer {
    struct ompi_comm *comm;
    struct opal_shm memory;
    struct opal_shm_address address;
    bool apart; /* this rank cannot map it */

    struct ompi_request *question; /* at rank 0: the next one to come */
    int64_t asked;
};

/* At rank 0, and then collectively. */
OPAL_MUST_CHECK int ompi_shared_pointer_create(struct ompi_shared_pointer *pointer,
                                               struct ompi_comm *comm, int64_t value);
OPAL_MUST_CHECK int ompi_shared_pointer_announce(struct ompi_shared_pointer *pointer,
                                                 struct ompi_comm *comm);

/* Once no rank uses it any more. Accepts a zeroed struct. */
void ompi_shared_pointer_close(struct ompi_shared_pointer *pointer);
void ompi_shared_pointer_drop_spare(void);

OPAL_MUST_CHECK int ompi_shared_pointer_add(struct ompi_shared_pointer *pointer, int64_t amount,
                                            int64_t *before);

/* Has an effect only at rank 0. */
void ompi_shared_pointer_set(struct ompi_shared_pointer *pointer, int64_t value);
