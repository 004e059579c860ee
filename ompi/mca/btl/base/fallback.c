/* SPDX-License-Identifier: BSD-3-Clause */
/* TCP for ranks of one node that cannot map each other's memory.
 *
 * An ordinary job on one node opens no socket. A rank that can tell that it is set apart listens
 * from the start, and its peers open TCP when they first need it. A peer that does not listen is
 * asked to, through the launcher's name service, where ranks look now and then.
 */
#include "ompi/mca/btl/base/base.h"

#include "ompi/instance/instance.h"
#include "ompi/progress/progress.h"
#include "ompi/runtime/rte.h"
#include "opal/util/clock.h"
#include "opal/util/namespaces.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#define GONE_KEY "btl.gone"
#define SHORTEST_PAUSE 0.1
#define LONGEST_IDLE_PAUSE 2.0

enum { TURNS_BETWEEN_CLOCKS = 256, MICROSECONDS_BETWEEN_TRIES = 10000 };

static struct {
    bool on;
    uint64_t arrived;            /* packets, at the last look at the clock */
    double start, traffic, look; /* times; of the last two, the latest */
} watch;

struct request {
    char name[80];
};

static struct request request_to(struct opal_name name)
{
    struct request request;
    snprintf(request.name, sizeof request.name, "starling.listen.%s",
             opal_name_to_string(name).text);
    return request;
}

static bool is_asked(void)
{
    char *port;
    if (ompi_rte_lookup_name(request_to(ompi_rte.name).name, &port))
        return false;
    free(port);
    return true;
}

static int listen_from_now(void)
{
    int status = ompi_btl_open_named("tcp");
    return status ? status : ompi_rte_commit();
}

/* A look interrupts the launcher, so a rank whose messages flow takes ever fewer. */
static bool is_time_to_look(void)
{
    double now = opal_now();
    if (watch.arrived != ompi_packet_counts.arrived) {
        watch.arrived = ompi_packet_counts.arrived;
        watch.traffic = now;
    }
    double quiet = OPAL_MAX(watch.look - watch.traffic, 0);
    bool idle = now - OPAL_MAX(watch.look, watch.traffic) >
                OPAL_MIN(quiet + SHORTEST_PAUSE, LONGEST_IDLE_PAUSE);
    if (!idle && now - watch.look < watch.look - watch.start + LONGEST_IDLE_PAUSE)
        return false;
    watch.look = now;
    return true;
}

static bool stays_unasked(void)
{
    if (!is_time_to_look() || !is_asked())
        return true;
    if (listen_from_now())
        ompi_btl_fatal(opal_fail(OPAL_ERR_SYSTEM,
                                 "a rank that cannot share memory needs TCP, but %s",
                                 opal_error_text()));
    return false;
}

static bool count_turn(void)
{
    static unsigned turns;
    return OPAL_UNLIKELY(++turns % TURNS_BETWEEN_CLOCKS == 0) && !stays_unasked();
}

static struct ompi_poller poller = {.poll = count_turn, .before_sleep = stays_unasked};

/* Another launcher does not say where it is, so its ranks may all be apart. */
static bool is_apart(void)
{
    const char *launcher = getenv(OPAL_ENV_NAMESPACES);
    return !launcher || strtoull(launcher, NULL, 10) != opal_namespaces() ||
           prctl(PR_GET_DUMPABLE) != 1;
}

void ompi_btl_fallback_prepare(void)
{
    if (watch.on || (is_apart() && !ompi_btl_open_named("tcp")) || !getenv(OPAL_ENV_NAMESPACES))
        return;
    watch.on = true;
    watch.start = watch.traffic = watch.look = opal_now();
    ompi_poller_add(&poller);
}

void ompi_btl_fallback_cancel(void)
{
    if (watch.on)
        ompi_poller_remove(&poller);
    watch.on = false;
}

/* After MPI_Finalize nobody can be waiting, as that is collective. */
void ompi_btl_fallback_close(void)
{
    int finalized;
    if (watch.on && !ompi_finalized(&finalized) && !finalized &&
        (ompi_rte_publish(GONE_KEY, "", 1) || ompi_rte_commit()))
        opal_verbose(&ompi_btl_framework, 1, "%s", opal_error_text());
    ompi_btl_fallback_cancel();
}

static bool ask_to_listen(struct opal_name name)
{
    void *gone;
    if (!ompi_rte_lookup(name, GONE_KEY, &gone, &(size_t){0})) {
        free(gone);
        return false;
    }
    int status = ompi_rte_publish_name(request_to(name).name, "please");
    return !status || status == OPAL_ERR_EXISTS;
}

int ompi_btl_fallback_connect(struct ompi_peer *peer)
{
    char cause[512];
    snprintf(cause, sizeof cause, "%s", opal_error_text());
    int status = listen_from_now();
    if (status)
        return opal_fail(OPAL_ERR_UNREACHABLE, "%s, and %s", cause, opal_error_text());
    while ((status = ompi_btl_try_connect(peer)) == OPAL_ERR_NOT_FOUND) {
        snprintf(cause, sizeof cause, "%s", opal_error_text());
        if (!getenv(OPAL_ENV_NAMESPACES) || !ask_to_listen(peer->name))
            return opal_fail(OPAL_ERR_UNREACHABLE, "%s", cause);
        usleep(MICROSECONDS_BETWEEN_TRIES);
    }
    return status;
}
