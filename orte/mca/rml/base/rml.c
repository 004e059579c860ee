/* SPDX-License-Identifier: BSD-3-Clause */
/* Opening the RML, and sending messages on their way. */
#include "opal/event/loop.h"
#include "orte/mca/rml/base/base.h"

#include <inttypes.h>
#include <stdio.h>
#include <utlist.h>

struct orte_rml_settings orte_rml_settings;
struct orte_rml_statistics orte_rml_statistics;

static const struct opal_param params[] = {
    OPAL_PARAM_INT("rml_base_max_retries", &orte_rml_settings.max_retries, "3", 0, 1000,
                   "How many more times to try a runtime connection that fails"),
    OPAL_PARAM_BOOL("rml_base_timing", &orte_rml_settings.timing, "false",
                    "Report the counts and latencies of runtime messages at exit"),
    {0},
};

OPAL_FRAMEWORK(orte_rml_framework, .name = "rml", .version = ORTE_RML_VERSION,
               .help = "Tagged messages between named processes", .params = params);

static unsigned users;
static struct opal_name self;
static orte_rml_route_fn *router;
static struct orte_rml_watcher *watchers;

int orte_rml_open(struct opal_name name)
{
    if (users) {
        users++;
        return OPAL_OK;
    }
    int status = opal_mca_open(&orte_rml_framework);
    if (status || (status = opal_loop_open()))
        return status;
    users = 1;
    self = name;
    if ((status = orte_rml_receives_open()) || (status = orte_rml_requests_open()))
        orte_rml_close();
    return status;
}

static void report_timing(void)
{
    const struct orte_rml_statistics *s = &orte_rml_statistics;
    opal_trace("rml",
               "%s sent %" PRIu64 " messages (%" PRIu64 " bytes) and received %" PRIu64 " (%" PRIu64
               " bytes); %" PRIu64 " requests took %.0f us on average and %.0f us at most",
               opal_name_print(self).text, s->sent, s->sent_bytes, s->received, s->received_bytes,
               s->answers, s->answers ? s->waited * 1e6 / (double)s->answers : 0,
               s->longest_wait * 1e6);
}

static int close_all(void *arg)
{
    orte_rml_links_close();
    orte_rml_contacts_close();
    orte_rml_requests_close();
    orte_rml_receives_close();
    router = NULL;
    watchers = NULL;
    return OPAL_OK;
}

void orte_rml_close(void)
{
    if (--users)
        return;
    opal_loop_call(close_all, NULL);
    if (orte_rml_settings.timing)
        report_timing();
    orte_rml_statistics = (struct orte_rml_statistics){0};
    opal_loop_close();
}

struct opal_name orte_rml_self(void)
{
    return self;
}

void orte_rml_set_router(orte_rml_route_fn *route)
{
    router = route;
}

struct opal_name orte_rml_next_hop(const struct orte_rml_conduit *conduit, struct opal_name target)
{
    if (opal_name_equal(target, self) || (conduit && conduit->direct) || orte_rml_has_link(target))
        return target;
    if (router)
        return router(target);
    return orte_rml_has_contact(target) ? target : orte_rml_first_contact();
}

int orte_rml_dispatch(const struct orte_rml_conduit *conduit, const struct orte_rml_header *header,
                      const void *bytes, orte_rml_sent_fn *sent, void *arg)
{
    orte_rml_statistics.sent++;
    orte_rml_statistics.sent_bytes += header->size;
    opal_verbose(&orte_rml_framework, 5, "tag %u, %u bytes, from %s to %s", header->tag,
                 header->size, opal_name_print(header->origin).text,
                 opal_name_print(header->target).text);
    if (opal_name_equal(header->target, self))
        return orte_rml_loop_back(header, bytes, sent, arg);
    struct opal_name hop = orte_rml_next_hop(conduit, header->target);
    if (hop.vpid == OPAL_ID_INVALID)
        return opal_fail(OPAL_ERR_UNREACHABLE, "no route to %s",
                         opal_name_print(header->target).text);
    return orte_rml_link_send(hop, conduit, header, bytes, sent, arg);
}

static int send_buffer(const struct orte_rml_conduit *conduit, struct orte_rml_header header,
                       struct opal_dss *buffer, orte_rml_sent_fn *sent, void *arg)
{
    size_t size = 0;
    int status = opal_dss_status(buffer);
    const void *bytes = status ? NULL : opal_dss_payload(buffer, &size);
    if (size > ORTE_RML_MAX_MESSAGE)
        status = opal_fail(OPAL_ERR_NO_RESOURCE,
                           "a runtime message of %zu bytes is over the limit of %d", size,
                           ORTE_RML_MAX_MESSAGE);
    header.origin = self;
    header.size = (uint32_t)size;
    if (!status)
        status = orte_rml_dispatch(conduit, &header, bytes, sent, arg);
    opal_dss_destroy(buffer);
    return status;
}

int orte_rml_post(struct opal_name peer, uint32_t tag, uint32_t ticket, struct opal_dss *buffer)
{
    struct orte_rml_header header = {.target = peer, .tag = tag, .ticket = ticket};
    return send_buffer(NULL, header, buffer, NULL, NULL);
}

int orte_rml_send_buffer_nb(struct orte_rml_conduit *conduit, struct opal_name peer, uint32_t tag,
                            struct opal_dss *buffer, orte_rml_sent_fn *sent, void *arg)
{
    struct orte_rml_header header = {.target = peer, .tag = tag};
    return send_buffer(conduit, header, buffer, sent, arg);
}

int orte_rml_send_nb(struct orte_rml_conduit *conduit, struct opal_name peer, uint32_t tag,
                     const struct iovec *parts, int count, orte_rml_sent_fn *sent, void *arg)
{
    struct opal_dss *buffer = opal_dss_create();
    for (int i = 0; i < count; i++) {
        struct opal_dss *part = opal_dss_load(parts[i].iov_base, parts[i].iov_len);
        opal_dss_copy_payload(buffer, part);
        opal_dss_destroy(part);
    }
    return orte_rml_send_buffer_nb(conduit, peer, tag, buffer, sent, arg);
}

int orte_rml_arrived(const struct orte_rml_header *header, const void *bytes)
{
    struct orte_rml_sender from = {header->origin, header->ticket};
    orte_rml_statistics.received++;
    orte_rml_statistics.received_bytes += header->size;
    if (opal_name_equal(header->target, self)) {
        struct opal_dss *buffer = opal_dss_load(bytes, header->size);
        int status = opal_dss_status(buffer);
        if (status)
            opal_dss_destroy(buffer);
        else
            orte_rml_deliver(&from, header->tag, buffer);
        return status;
    }
    int status = router ? orte_rml_dispatch(NULL, header, bytes, NULL, NULL)
                        : opal_fail(OPAL_ERR_UNREACHABLE, "%s passes no messages on",
                                    opal_name_print(self).text);
    if (status)
        orte_rml_reply(&from, status, NULL);
    return OPAL_OK;
}

void orte_rml_watch(struct orte_rml_watcher *watcher)
{
    LL_APPEND(watchers, watcher);
}

void orte_rml_unwatch(struct orte_rml_watcher *watcher)
{
    if (watchers)
        LL_DELETE(watchers, watcher);
}

void orte_rml_lost(struct opal_name peer)
{
    char why[1024];
    snprintf(why, sizeof why, "%s", opal_error_text());
    opal_verbose(&orte_rml_framework, 1, "lost %s: %s", opal_name_print(peer).text, why);
    orte_rml_fail_requests(peer);
    struct orte_rml_watcher *watcher, *next;
    LL_FOREACH_SAFE(watchers, watcher, next) {
        opal_error_set("%s", why);
        watcher->lost(peer, watcher->arg);
    }
}

void orte_rml_purge(struct opal_name peer)
{
    orte_rml_link_close(peer);
    orte_rml_forget_contact(peer);
    orte_rml_drop_early(peer);
    opal_error_set("the link to %s was closed", opal_name_print(peer).text);
    orte_rml_fail_requests(peer);
}
