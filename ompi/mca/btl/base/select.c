/* SPDX-License-Identifier: BSD-3-Clause */
/* Opening the transports, and choosing one for each peer. */
#include "ompi/mca/btl/base/base.h"

#include "ompi/mca/btl/base/copy.h"
#include "ompi/progress/lock.h"
#include "ompi/runtime/rte.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static const struct opal_param params[] = {
    OPAL_PARAM_CHOICE("btl_base_streaming", &ompi_streaming, "auto", "auto|never|always",
                      "Whether long data bypasses the sender's cache on its way through shared "
                      "memory; auto measures both ways"),
    {0},
};

OPAL_FRAMEWORK(ompi_btl_framework, .name = "btl", .version = OMPI_BTL_VERSION, .built_in = "self",
               .params = params, .help = "Moving bytes between ranks");

enum { MOST_TRANSPORTS = 8, SECONDS_FOR_LAUNCHER = 2 };

static struct {
    struct ompi_btl_component open[MOST_TRANSPORTS]; /* best first, with the defaults filled in */
    uint64_t bytes_to_released[MOST_TRANSPORTS];
    size_t count;
    size_t position; /* among the framework's components */
    enum ompi_btl_range range;
} transports;

static bool never_now(struct ompi_peer *peer, uint64_t context, struct ompi_envelope envelope,
                      const void *bytes, size_t length)
{
    return false;
}

static int open_one(const struct ompi_btl_component *btl)
{
    for (size_t i = 0; i < transports.count; i++)
        if (transports.open[i].open == btl->open)
            return OPAL_OK;
    if (transports.count == MOST_TRANSPORTS)
        return opal_fail(OPAL_ERR_NO_RESOURCE, "cannot use over %d transports", MOST_TRANSPORTS);
    int status = btl->open();
    if (status == OPAL_ERR_UNSUPPORTED &&
        !opal_mca_requested(&ompi_btl_framework, btl->base.name)) {
        opal_verbose(&ompi_btl_framework, 1, "not using %s: %s", btl->base.name, opal_error_text());
        return OPAL_OK;
    }
    if (status)
        return status;
    struct ompi_btl_component *copy = &transports.open[transports.count++];
    *copy = *btl;
    if (!copy->send_now)
        copy->send_now = never_now;
    transports.range = OPAL_MAX(transports.range, btl->range);
    if (btl->range == OMPI_BTL_NETWORK)
        ompi_btl_fallback_cancel();
    opal_verbose(&ompi_btl_framework, 1, "using %s", btl->base.name);
    return OPAL_OK;
}

/* Libraries that libfabric loads (PSM) take over signals, and so hide how a rank has ended. */
static int load_next(const struct opal_component **next)
{
    static const int signals[] = {SIGABRT, SIGBUS, SIGILL, SIGINT, SIGSEGV, SIGTERM};
    struct sigaction before[OPAL_COUNT_OF(signals)];
    for (size_t i = 0; i < OPAL_COUNT_OF(signals); i++)
        sigaction(signals[i], NULL, &before[i]);
    int status = opal_mca_next(&ompi_btl_framework, &transports.position, next);
    for (size_t i = 0; i < OPAL_COUNT_OF(signals); i++)
        sigaction(signals[i], &before[i], NULL);
    return status;
}

int ompi_btl_open(enum ompi_btl_range range)
{
    int status = opal_mca_open(&ompi_btl_framework);
    while (!status && (transports.range < range || range == OMPI_BTL_NETWORK)) {
        const struct opal_component *next;
        status = load_next(&next);
        if (status || !next)
            break;
        status = open_one((const struct ompi_btl_component *)next);
    }
    if (!status && transports.range == OMPI_BTL_NODE)
        ompi_btl_fallback_prepare();
    return status;
}

int ompi_btl_open_named(const char *name)
{
    const struct opal_component *component;
    int status = opal_mca_find(&ompi_btl_framework, name, &component);
    return status ? status : open_one((const struct ompi_btl_component *)component);
}

void ompi_btl_close(void)
{
    ompi_btl_fallback_close();
    while (transports.count)
        transports.open[--transports.count].close();
    transports.position = 0;
    transports.range = OMPI_BTL_SELF;
}

static void wait_for_launcher(void)
{
    int depth = ompi_lock_suspend();
    sleep(SECONDS_FOR_LAUNCHER);
    ompi_lock_resume(depth);
}

int ompi_btl_try_connect(struct ompi_peer *peer)
{
    char reasons[1536] = "no transport is selected";
    size_t length = 0;
    int status = OPAL_ERR_UNREACHABLE;
    for (size_t i = 0; i < transports.count; i++) {
        const struct ompi_btl_component *btl = &transports.open[i];
        status = btl->connect(peer);
        if (!status) {
            opal_verbose(&ompi_btl_framework, 2, "%s by %s", opal_name_print(peer->name).text,
                         btl->base.name);
            peer->btl = btl;
        }
        if (status != OPAL_ERR_UNREACHABLE && status != OPAL_ERR_NOT_FOUND)
            return status;
        length += (size_t)snprintf(reasons + length, sizeof reasons - length, "%s%s: %s",
                                   length ? "; " : "", btl->base.name, opal_error_text());
        length = OPAL_MIN(length, sizeof reasons - 1);
    }
    return opal_fail(status, "cannot reach rank %u (%s)", peer->name.vpid, reasons);
}

int ompi_btl_reach(struct ompi_peer *peer)
{
    int status = ompi_btl_try_connect(peer);
    bool untried = status == OPAL_ERR_NOT_FOUND ||
                   (status == OPAL_ERR_UNREACHABLE && transports.range == OMPI_BTL_NODE);
    if (untried && transports.open[0].range == OMPI_BTL_NODE && ompi_rte_is_local(peer->name))
        return ompi_btl_fallback_connect(peer);
    return status == OPAL_ERR_NOT_FOUND ? OPAL_ERR_UNREACHABLE : status;
}

int ompi_btl_connect(struct ompi_peer *peer)
{
    int status = ompi_btl_reach(peer);
    if (status == OPAL_ERR_UNREACHABLE && transports.count)
        wait_for_launcher();
    return status;
}

bool ompi_btl_release(struct ompi_peer *peer)
{
    bool released = true;
    for (size_t i = 0; i < transports.count; i++) {
        const struct ompi_btl_component *btl = &transports.open[i];
        if (!btl->release || !btl->release(peer)) {
            released = false;
        } else if (peer->btl == btl) {
            ompi_btl_drop_backlog(peer);
            transports.bytes_to_released[i] += peer->bytes_sent;
            peer->bytes_sent = 0;
            peer->btl = NULL;
            peer->link = NULL;
            peer->doorbell = NULL;
        }
    }
    return released;
}

uint64_t ompi_btl_bytes_to_released(const char *transport)
{
    for (size_t i = 0; i < transports.count; i++)
        if (!strcmp(transports.open[i].base.name, transport))
            return transports.bytes_to_released[i];
    return 0;
}

void ompi_btl_fatal(int status)
{
    if (status == OPAL_ERR_UNREACHABLE)
        sleep(SECONDS_FOR_LAUNCHER);
    ompi_rte_abort(status == OPAL_ERR_NO_MEMORY ? MPI_ERR_NO_MEM : MPI_ERR_OTHER,
                   opal_error_text());
}
