/* SPDX-License-Identifier: BSD-3-Clause */
/* Requests and their answers. An answer is its ticket, a status, and an explanation or a reply. */
#include "opal/event/loop.h"
#include "opal/util/clock.h"
#include "opal/util/hash.h"
#include "orte/mca/rml/base/base.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct request {
    uint32_t ticket;
    struct opal_name peer, hop;
    double started;
    struct event *timer;
    char *failure; /* set when the timer is to report a lost link */
    bool lost;
    orte_rml_reply_fn *replied;
    void *arg;
    UT_hash_handle hh;
};

static struct request *requests;
static uint32_t last_ticket;

static void request_destroy(struct request *request)
{
    HASH_DEL(requests, request);
    if (request->timer)
        event_free(request->timer);
    free(request->failure);
    free(request);
}

static void complete(struct request *request, int status, struct opal_dss *reply)
{
    double waited = opal_now() - request->started;
    orte_rml_statistics.answers++;
    orte_rml_statistics.waited += waited;
    orte_rml_statistics.longest_wait = OPAL_MAX(orte_rml_statistics.longest_wait, waited);

    orte_rml_reply_fn *replied = request->replied;
    void *arg = request->arg;
    request_destroy(request);
    replied(status, status ? NULL : reply, arg);
}

static void on_timer(evutil_socket_t fd, short what, void *arg)
{
    struct request *request = arg;
    if (request->lost)
        opal_error_set("%s", request->failure ? request->failure : "the link was lost");
    else
        opal_error_set("%s did not answer in %.1f s", opal_name_print(request->peer).text,
                       opal_now() - request->started);
    complete(request, request->lost ? OPAL_ERR_UNREACHABLE : OPAL_ERR_TIMEOUT, NULL);
}

int orte_rml_request_nb(struct opal_name peer, uint32_t tag, struct opal_dss *buffer,
                        double seconds, orte_rml_reply_fn *replied, void *arg)
{
    struct request *request = malloc(sizeof *request);
    if (!request) {
        opal_dss_destroy(buffer);
        return opal_fail_memory();
    }
    last_ticket = last_ticket % UINT32_MAX + 1;
    *request = (struct request){
        .ticket = last_ticket,
        .peer = peer,
        .hop = orte_rml_next_hop(NULL, peer),
        .started = opal_now(),
        .replied = replied,
        .arg = arg,
    };
    if (!OPAL_HASH_ADD_OR_FREE(requests, ticket, sizeof request->ticket, request)) {
        opal_dss_destroy(buffer);
        return opal_fail_memory();
    }
    request->timer = evtimer_new(opal_loop_base(), on_timer, request);
    int status = orte_rml_post(peer, tag, request->ticket, buffer);
    struct timeval limit = opal_timeval(OPAL_MAX(seconds, 0));
    if (!status && (!request->timer || (seconds >= 0 && evtimer_add(request->timer, &limit))))
        status = opal_fail_memory();
    if (status)
        request_destroy(request);
    return status;
}

void orte_rml_fail_requests(struct opal_name peer)
{
    for (struct request *request = requests; request; request = request->hh.next) {
        if (request->lost ||
            !(opal_name_equal(request->hop, peer) || opal_name_equal(request->peer, peer)))
            continue;
        request->lost = true;
        request->failure = strdup(opal_error_text());
        event_active(request->timer, EV_TIMEOUT, 0);
    }
}

void orte_rml_reply(const struct orte_rml_sender *to, int status, struct opal_dss *reply)
{
    if (to->ticket) {
        if (!status && reply)
            status = opal_dss_status(reply);
        struct opal_dss *answer = opal_dss_create();
        opal_dss_u32(answer, &(uint32_t){to->ticket});
        opal_dss_i32(answer, &status);
        if (status)
            opal_dss_string(answer, &(char *){(char *)opal_error_text()});
        else if (reply)
            opal_dss_copy_payload(answer, reply);
        orte_rml_send(to->name, ORTE_TAG_REPLY, answer);
    }
    opal_dss_destroy(reply);
}

static void on_reply(const struct orte_rml_sender *from, struct opal_dss *answer, void *arg)
{
    uint32_t ticket = 0;
    int32_t status = 0;
    char *explanation = NULL;
    opal_dss_u32(answer, &ticket);
    opal_dss_i32(answer, &status);
    if (status) {
        opal_dss_string(answer, &explanation);
        opal_error_set("%s", explanation ? explanation : "no reason was given");
        free(explanation);
    }
    struct request *request;
    HASH_FIND(hh, requests, &ticket, sizeof ticket, request);
    if (request)
        complete(request, status ? status : opal_dss_status(answer), answer);
}

static void on_ping(const struct orte_rml_sender *from, struct opal_dss *buffer, void *arg)
{
    orte_rml_reply(from, OPAL_OK, NULL);
}

int orte_rml_requests_open(void)
{
    static const struct orte_rml_handler handlers[] = {
        {ORTE_TAG_REPLY, on_reply},
        {ORTE_TAG_PING, on_ping},
        {0},
    };
    return orte_rml_serve(handlers, NULL);
}

void orte_rml_requests_close(void)
{
    while (requests)
        request_destroy(requests);
}

static void call_replied(int status, struct opal_dss *reply, void *arg)
{
    struct orte_rml_call *call = arg;
    size_t size = 0;
    const void *bytes = status ? NULL : opal_dss_payload(reply, &size);
    if (!status && !(call->reply = opal_dss_load(bytes, size)))
        status = opal_fail_memory();
    if (status)
        call->explanation = strdup(opal_error_text());
    call->status = status;
    call->done = true;
}

struct call_start {
    struct orte_rml_call *call;
    struct opal_name peer;
    uint32_t tag;
    struct opal_dss *request;
    double seconds;
};

static int start_call(void *arg)
{
    struct call_start *start = arg;
    return orte_rml_request_nb(start->peer, start->tag, start->request, start->seconds,
                               call_replied, start->call);
}

int orte_rml_call_start(struct orte_rml_call *call, struct opal_name peer, uint32_t tag,
                        struct opal_dss *request, double seconds)
{
    *call = (struct orte_rml_call){0};
    return opal_loop_call(start_call, &(struct call_start){call, peer, tag, request, seconds});
}

int orte_rml_call_end(struct orte_rml_call *call, struct opal_dss **reply)
{
    int status = opal_loop_wait(&call->done, -1);
    if (!status && (status = call->status))
        opal_error_set("%s", call->explanation ? call->explanation : "out of memory");
    free(call->explanation);
    if (reply)
        *reply = call->reply;
    else
        opal_dss_destroy(call->reply);
    return status;
}

int orte_rml_call(struct opal_name peer, uint32_t tag, struct opal_dss *request, double seconds,
                  struct opal_dss **reply)
{
    struct orte_rml_call call;
    if (reply)
        *reply = NULL;
    int status = orte_rml_call_start(&call, peer, tag, request, seconds);
    return status ? status : orte_rml_call_end(&call, reply);
}

int orte_rml_ping(struct opal_name peer, double seconds)
{
    return orte_rml_call(peer, ORTE_TAG_PING, opal_dss_create(), seconds, NULL);
}
