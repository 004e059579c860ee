/* SPDX-License-Identifier: BSD-3-Clause */
/* The table of peers, and opening and closing the engine. */
#include "ompi/p2p/transfer.h"

#include "ompi/runtime/rte.h"

enum { SMALLEST_WINDOW = 16 << 10, LARGEST_WINDOW = 4 << 20 };

int64_t ompi_credit_window;

static size_t unexpected_limit;

static const struct opal_param params[] = {
    OPAL_PARAM_SIZE("mpi_unexpected_limit", &unexpected_limit, "64m",
                    "Memory for messages that come before their receives. Each peer gets an equal "
                    "share, from 16k to 4m, and its sends wait for their receives beyond that"),
    {0},
};

OPAL_PARAM_GROUP("mpi", params)

static struct ompi_peer *peers;

struct ompi_peer *ompi_peer_find(struct opal_name name)
{
    struct ompi_peer *peer;
    HASH_FIND(hh, peers, &name, sizeof name, peer);
    if (peer || !(peer = calloc(1, sizeof *peer)))
        return peer;
    peer->name = name;
    peer->credit = ompi_credit_window;
    peer->btl = opal_name_equal(name, ompi_rte.name) ? &ompi_btl_self : NULL;
    STAILQ_INIT(&peer->backlog);
    HASH_ADD(hh, peers, name, sizeof name, peer);
    if (peer->hh.tbl)
        return peer;
    free(peer);
    return NULL;
}

int ompi_peer_get(struct opal_name name, struct ompi_peer **peer)
{
    *peer = ompi_peer_find(name);
    if (!*peer)
        return opal_fail_memory();
    return (*peer)->btl ? OPAL_OK : ompi_btl_connect(*peer);
}

uint64_t ompi_peer_bytes_sent(const char *transport)
{
    uint64_t bytes = ompi_btl_bytes_to_released(transport);
    for (const struct ompi_peer *peer = peers; peer; peer = peer->hh.next)
        if (peer->btl && !strcmp(peer->btl->base.name, transport))
            bytes += peer->bytes_sent;
    return bytes;
}

bool ompi_peer_shares_memory(const struct ompi_peer *peer)
{
    return peer->doorbell || peer->btl == &ompi_btl_self;
}

void ompi_peer_wake(struct ompi_peer *peer)
{
    if (peer->doorbell)
        ompi_doorbell_ring(peer->doorbell);
}

static void peer_destroy(struct ompi_peer *peer)
{
    ompi_btl_drop_backlog(peer);
    ompi_message_destroy(peer->incoming_message);
    HASH_DEL(peers, peer);
    free(peer);
}

void ompi_peer_release_unless(bool (*is_in_use)(struct opal_jobid job))
{
    struct opal_jobid job = ompi_rte.name.job; /* a job's peers mostly follow each other */
    bool in_use = true;
    for (struct ompi_peer *peer = peers, *next; peer; peer = next) {
        next = peer->hh.next;
        if (!opal_jobid_equal(peer->name.job, job))
            in_use = is_in_use(job = peer->name.job);
        if (!in_use && ompi_btl_release(peer))
            peer_destroy(peer);
    }
}

static enum ompi_btl_range range_of_job(void)
{
    if (ompi_rte.job_size == 1)
        return OMPI_BTL_SELF;
    return ompi_rte.local_size == ompi_rte.job_size ? OMPI_BTL_NODE : OMPI_BTL_NETWORK;
}

int ompi_p2p_open(void)
{
    int status = opal_param_register(params);
    if (status)
        return status;
    size_t share = unexpected_limit / ompi_rte.job_size;
    ompi_credit_window = (int64_t)OPAL_MAX(SMALLEST_WINDOW, OPAL_MIN(share, LARGEST_WINDOW));
    if ((status = ompi_btl_open(range_of_job())))
        ompi_btl_close();
    return status;
}

/* A send that the program has no request for. */
static const struct ompi_request *find_unattended(const struct ompi_session *session)
{
    const struct ompi_request *send = ompi_request_find_abandoned(session);
    return send ? send : ompi_bsend_find_pending(session);
}

static void describe_flush(const void *session, struct ompi_wait_report *report)
{
    const struct ompi_request *send = find_unattended(session);
    if (send)
        ompi_request_describe(send, report);
}

void ompi_p2p_flush(const struct ompi_session *session)
{
    struct ompi_wait wait = {.describe = describe_flush, .subject = session};
    while (ompi_btl_backlogged() || find_unattended(session))
        ompi_wait_step(&wait);
    ompi_wait_end(&wait);
}

void ompi_p2p_close(void)
{
    ompi_bsend_close(&ompi_process_buffer);
    ompi_btl_close();
    while (peers)
        peer_destroy(peers);
    ompi_context_destroy_all();
    ompi_transfer_pool_clear();
    ompi_message_pool_clear();
}
