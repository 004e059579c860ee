/* SPDX-License-Identifier: BSD-3-Clause */
/* Point-to-point messages, as the rest of the library uses them. */
#pragma once

#include "ompi/datatype/cursor.h"
#include "ompi/p2p/peer.h"
#include "ompi/request/request.h"

/* Open the transports and publish this process's addresses; and the reverse. */
OPAL_MUST_CHECK int ompi_p2p_open(void);
void ompi_p2p_close(void);

/* Wait until all that was sent in a session, or with NULL in the world, has left this process. */
void ompi_p2p_flush(const struct ompi_session *session);

/* Wait for the messages in a buffer of MPI_Bsend, which may be NULL, and detach it. */
struct ompi_bsend_buffer;
void ompi_bsend_close(struct ompi_bsend_buffer **slot);

/* A communicator has several planes, and messages match only within one. */
enum ompi_plane {
    OMPI_PLANE_USER,
    OMPI_PLANE_COLLECTIVE,
    OMPI_PLANE_SETUP, /* making communicators from groups, and between leaders */
    OMPI_PLANE_PARTITIONED,
    OMPI_PLANE_COUNT,
};

/* The part of a communicator that messages need. */
struct ompi_endpoint {
    /* The same in all its processes, a multiple of OMPI_PLANE_COUNT, and different from that of
     * any other communicator in them. Messages that come before the endpoint opens are kept.
     */
    uint64_t id;
    struct ompi_context *contexts[OMPI_PLANE_COUNT]; /* the queues, made on first use */
    struct ompi_route *routes;                       /* a bounded cache of peers, by rank */
    unsigned route_mask;
    struct ompi_bsend_buffer *buffer; /* from MPI_Comm_attach_buffer */
};

/* Set id, with the rest zero, to open an endpoint. Close it when the communicator is destroyed.
 * Messages on OMPI_PLANE_SETUP outlast that, for the next endpoint with the same id.
 */
void ompi_endpoint_close(struct ompi_endpoint *endpoint);

/* The peer that messages to rank go to: on an intercommunicator, one of the remote group. */
OPAL_MUST_CHECK int ompi_comm_peer(struct ompi_comm *comm, int rank, struct ompi_peer **peer);

/* Start a message. Tags are not negative. The caller keeps comm and the data's type alive until
 * the request is complete, and then destroys it (ompi_request_finish). *request is NULL if the
 * operation is already over, as small sends are. A receive may be complete when this returns.
 */
OPAL_MUST_CHECK int ompi_p2p_isend(struct ompi_comm *comm, enum ompi_plane plane, int dest, int tag,
                                   struct ompi_cursor data, struct ompi_request **request);
OPAL_MUST_CHECK int ompi_p2p_irecv(struct ompi_comm *comm, enum ompi_plane plane, int source,
                                   int tag, struct ompi_cursor data, struct ompi_request **request);

/* The blocking forms. status may be NULL. */
OPAL_MUST_CHECK int ompi_p2p_send(struct ompi_comm *comm, enum ompi_plane plane, int dest, int tag,
                                  struct ompi_cursor data);
OPAL_MUST_CHECK int ompi_p2p_recv(struct ompi_comm *comm, enum ompi_plane plane, int source,
                                  int tag, struct ompi_cursor data, MPI_Status *status);
