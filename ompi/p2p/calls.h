/* SPDX-License-Identifier: BSD-3-Clause */
/* The MPI calls of point-to-point and partitioned communication. The hot ones are inline, so that
 * a small send goes from the binding straight to the transport.
 */
#pragma once

#include "ompi/instance/session.h"
#include "ompi/p2p/transfer.h"
#include "ompi/request/calls.h"

/* A sender that never waits would never hear of the credit that has come back. */
static inline void ompi_look_for_credit(const struct ompi_comm *comm, int dest)
{
    const struct ompi_peer *peer = ompi_comm_cached_peer(comm, dest);
    if (peer && peer->credit < ompi_credit_window / 2)
        ompi_progress();
}

static OPAL_ALWAYS_INLINE int ompi_send(enum ompi_mode mode, const void *buffer, int64_t count,
                                        const struct ompi_datatype *type, int dest, int tag,
                                        struct ompi_comm *comm)
{
    struct ompi_cursor data = ompi_cursor_of(buffer, count, type);
    if (mode == OMPI_STANDARD && ompi_comm_send_now(comm, OMPI_PLANE_USER, dest, tag, &data))
        return OPAL_OK;
    ompi_look_for_credit(comm, dest);
    return ompi_transfer_run(mode, comm, OMPI_PLANE_USER, dest, tag, &data, NULL);
}

static OPAL_ALWAYS_INLINE int ompi_isend(enum ompi_mode mode, const void *buffer, int64_t count,
                                         const struct ompi_datatype *type, int dest, int tag,
                                         struct ompi_comm *comm, struct ompi_request **request)
{
    struct ompi_cursor data = ompi_cursor_of(buffer, count, type);
    if (mode == OMPI_STANDARD && ompi_comm_send_now(comm, OMPI_PLANE_USER, dest, tag, &data)) {
        *request = &ompi_request_done;
        return OPAL_OK;
    }
    ompi_look_for_credit(comm, dest);
    return ompi_transfer_begin(mode, comm, OMPI_PLANE_USER, dest, tag, &data, request);
}

static OPAL_ALWAYS_INLINE int ompi_recv(void *buffer, int64_t count,
                                        const struct ompi_datatype *type, int source, int tag,
                                        struct ompi_comm *comm, MPI_Status *status)
{
    struct ompi_cursor data = ompi_cursor_of(buffer, count, type);
    if (ompi_receive_now(comm, OMPI_PLANE_USER, source, tag, &data, ompi_patient_looks(), status))
        return OPAL_OK;
    return ompi_transfer_run(OMPI_RECEIVE, comm, OMPI_PLANE_USER, source, tag, &data, status);
}

static inline int ompi_irecv(void *buffer, int64_t count, const struct ompi_datatype *type,
                             int source, int tag, struct ompi_comm *comm,
                             struct ompi_request **request)
{
    struct ompi_cursor data = ompi_cursor_of(buffer, count, type);
    return ompi_receive_begin(comm, OMPI_PLANE_USER, source, tag, &data, request);
}

int ompi_persistent_init(enum ompi_mode mode, const void *buffer, int64_t count,
                         const struct ompi_datatype *type, int rank, int tag,
                         struct ompi_comm *comm, struct ompi_request **request);

/* One half of a send-receive. */
struct ompi_half {
    struct ompi_cursor data;
    int rank, tag;
};

#define OMPI_HALF(buffer, count, type, rank, tag) \
    (&(struct ompi_half){ompi_cursor_of(buffer, count, type), rank, tag})

/* With replace, both halves have the same buffer. */
int ompi_sendrecv(const struct ompi_half *send, const struct ompi_half *receive, bool replace,
                  struct ompi_comm *comm, MPI_Status *result);
int ompi_isendrecv(const struct ompi_half *send, const struct ompi_half *receive, bool replace,
                   struct ompi_comm *comm, struct ompi_request **request);

/* Without flag it blocks, and with message it takes what it finds out of matching. */
int ompi_probe(int source, int tag, struct ompi_comm *comm, int *flag, MPI_Message *message,
               MPI_Status *status);

/* Also true for MPI_MESSAGE_NO_PROC. */
static inline bool ompi_message_is_valid(MPI_Message handle)
{
    return ompi_handle_is_predefined(handle) ? handle == MPI_MESSAGE_NO_PROC
                                             : ompi_object_from(handle, OMPI_KIND_MESSAGE) != NULL;
}

int ompi_mrecv(void *buffer, int64_t count, const struct ompi_datatype *type, MPI_Message *handle,
               MPI_Status *result);
int ompi_imrecv(void *buffer, int64_t count, const struct ompi_datatype *type, MPI_Message *handle,
                struct ompi_request **request);

/* slot is where the process, a communicator or a session keeps its buffer. */
int ompi_buffer_attach(struct ompi_bsend_buffer **slot, void *address, int64_t size);
int ompi_buffer_detach(struct ompi_bsend_buffer **slot, void *address_out, int64_t *size);
int ompi_buffer_flush(struct ompi_bsend_buffer *buffer);
int ompi_buffer_iflush(struct ompi_bsend_buffer *buffer, struct ompi_request **request);

int ompi_partitioned_init(enum ompi_mode mode, const void *buffer, int partitions, int64_t count,
                          struct ompi_datatype *type, int rank, int tag, struct ompi_comm *comm,
                          struct ompi_request **request);
int ompi_pready_range(int first, int last, struct ompi_request *request);
int ompi_pready_list(int count, const int *partitions, struct ompi_request *request);
int ompi_parrived(MPI_Request handle, int partition, int *flag);
