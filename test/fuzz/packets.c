/* SPDX-License-Identifier: BSD-3-Clause */
/* The stream of packets from a peer on a network, with receives waiting for some of them. The first
 * byte tells how many bytes arrive at a time.
 *
 * A token is an address that this rank has given to the peer, which is trusted to hand it back. So
 * the input stops at a packet that would carry one, and this program sends those itself.
 */
#include "test/fuzz/refusal.h"

#include "ompi/communicator/communicator.h"
#include "ompi/mca/btl/base/network.c" // NOLINT(bugprone-suspicious-include): to survive refusals

enum { RECEIVES = 4, ROOM = 32, LONGEST_PAYLOAD = 4096 };

static struct ompi_header accepted[RECEIVES];
static int accepted_count;

static bool swallow(struct ompi_peer *peer, struct ompi_packet *packet)
{
    if (packet->header.kind == OMPI_PACKET_ACCEPT && packet->header.amount) {
        REQUIRE(accepted_count < RECEIVES && packet->header.amount <= ROOM);
        accepted[accepted_count++] = packet->header;
    }
    return true;
}

/* Gives the length of the usable packets. Their contexts 0 become the communicator's, and the last
 * payload is made whole from the zeros after the input.
 */
static size_t adapt(char *bytes, size_t size, uint64_t context)
{
    struct ompi_header header;
    size_t end = 0;
    for (; end + sizeof header <= size; end += sizeof header + header.length) {
        memcpy(&header, bytes + end, sizeof header);
        bool has_token = header.kind == OMPI_PACKET_ACCEPT || header.kind == OMPI_PACKET_DATA ||
                         header.kind == OMPI_PACKET_CANCELLED;
        if (has_token || (header.length > LONGEST_PAYLOAD && header.length <= INT64_MAX))
            break;
        header.context = header.context ? header.context : context;
        memcpy(bytes + end, &header, sizeof header);
        if (header.length > LONGEST_PAYLOAD)
            return end + sizeof header;
    }
    return end;
}

static void deliver(struct ompi_peer *peer, const char *bytes, size_t size, size_t step)
{
    struct ompi_stream_reader reader = {0};
    if (setjmp(refused))
        return;
    for (size_t done = 0; done < size; done += step)
        ompi_stream_deliver(&reader, peer, bytes + done, OPAL_MIN(step, size - done));
}

static void send_accepted(struct ompi_peer *peer)
{
    while (accepted_count) {
        const struct ompi_header *accept = &accepted[--accepted_count];
        struct ompi_header data = {
            .kind = OMPI_PACKET_DATA, .length = accept->amount, .token = accept->context};
        ompi_packet_arrived(peer, &data, (char[ROOM]){0});
    }
}

static void receive_from_peer(MPI_Comm comm, const char *input, size_t size, size_t step)
{
    static const struct ompi_btl_component sink = {.push = swallow};
    struct ompi_peer *peer = ompi_peer_find((struct opal_name){.vpid = 1});
    char *buffers[RECEIVES], *bytes = calloc(size + LONGEST_PAYLOAD, 1);
    MPI_Request requests[RECEIVES];
    MPI_Datatype gaps;
    MPI_Type_vector(ROOM / 2, 1, 2, MPI_BYTE, &gaps);
    MPI_Type_commit(&gaps);
    for (int i = 0; i < RECEIVES; i++)
        MPI_Irecv(buffers[i] = malloc(ROOM), i % 2 ? 1 : ROOM, i % 2 ? gaps : MPI_BYTE,
                  i ? MPI_ANY_SOURCE : 0, i < 3 ? i : MPI_ANY_TAG, comm, &requests[i]);
    peer->btl = &sink;
    memcpy(bytes, input, size);
    deliver(peer, bytes, adapt(bytes, size, ompi_comm_from(comm)->endpoint.id), step);
    send_accepted(peer);
    for (int i = 0; i < RECEIVES; i++) {
        MPI_Cancel(&requests[i]);
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        free(buffers[i]);
    }
    MPI_Type_free(&gaps);
    free(bytes);
}

/* The end of the only session drops all that the peer has left. */
static void fuzz(char *input, size_t size)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://SELF", &group);
    MPI_Comm_create_from_group(group, "fuzz", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm);
    receive_from_peer(comm, input + 1, size - (size > 0), (uint8_t)*input + 1U);
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
    MPI_Session_finalize(&session);
}
