/* SPDX-License-Identifier: BSD-3-Clause */
/* Transports: where this process listens, and how others are reached. */
#include "opal/event/loop.h"
#include "opal/util/hash.h"
#include "opal/util/strv.h"
#include "orte/mca/rml/base/base.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>
#include <utlist.h>

struct contact {
    struct opal_name peer;
    char **uris; /* "<transport>://<address>", best first */
    UT_hash_handle hh;
};

/* A transport that is in use. */
struct transport {
    const struct orte_rml_component *component;
    char *address; /* if it listens */
    orte_rml_admit_fn *admit;
    struct transport *next;
};

struct acceptor {
    struct event *ready, *pause;
    int listener;
    int spare; /* a descriptor to give up when there is no other, or -1 */
    bool warned;
    void (*accepted)(int fd);
    struct acceptor *next;
};

static struct contact *contacts;
static struct transport *transports;
static struct acceptor *acceptors;

static uint8_t key[ORTE_RML_KEY_SIZE];
static bool has_key;

void orte_rml_set_key(const uint8_t secret[ORTE_RML_KEY_SIZE])
{
    memcpy(key, secret, sizeof key);
    has_key = true;
}

const uint8_t *orte_rml_key(void)
{
    return has_key ? key : NULL;
}

static int use_transport(const char *name, struct transport **transport)
{
    const struct opal_component *found;
    int status = opal_mca_find(&orte_rml_framework, name, &found);
    if (status)
        return status;
    LL_SEARCH_SCALAR(transports, *transport, component, (const void *)found);
    if (*transport)
        return OPAL_OK;
    if (!(*transport = calloc(1, sizeof **transport)))
        return opal_fail_memory();
    (*transport)->component = (const struct orte_rml_component *)found;
    LL_APPEND(transports, *transport);
    return OPAL_OK;
}

int orte_rml_listen(const char *name, orte_rml_admit_fn *admit)
{
    struct transport *transport;
    int status = use_transport(name, &transport);
    if (status)
        return status;
    transport->admit = admit;
    return transport->address ? OPAL_OK : transport->component->listen(&transport->address);
}

int orte_rml_admit(const struct orte_rml_component *component, struct opal_name peer, pid_t pid)
{
    struct transport *transport;
    LL_SEARCH_SCALAR(transports, transport, component, component);
    return transport && transport->admit ? transport->admit(peer, pid) : OPAL_OK;
}

/* A caller that was left in the queue would wait for ever. */
static void turn_away(struct acceptor *acceptor)
{
    if (!acceptor->warned)
        opal_warn("cannot take a connection: too many open files (see ulimit -Hn)");
    acceptor->warned = true;
    close(acceptor->spare);
    int fd = accept4(acceptor->listener, NULL, NULL, SOCK_CLOEXEC);
    if (fd >= 0)
        close(fd);
    acceptor->spare = fcntl(acceptor->listener, F_DUPFD_CLOEXEC, 0);
}

/* After other failures the socket stays readable, so stop looking at it for a moment. */
static void on_connection(evutil_socket_t listener, short what, void *arg)
{
    struct acceptor *acceptor = arg;
    int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd >= 0) {
        acceptor->accepted(fd);
    } else if (errno == EMFILE && acceptor->spare >= 0) {
        turn_away(acceptor);
    } else if (errno != EAGAIN && errno != ECONNABORTED) {
        event_del(acceptor->ready);
        evtimer_add(acceptor->pause, &(struct timeval){.tv_usec = 100000});
    }
}

static void on_pause_over(evutil_socket_t fd, short what, void *arg)
{
    struct acceptor *acceptor = arg;
    if (acceptor->spare < 0)
        acceptor->spare = fcntl(acceptor->listener, F_DUPFD_CLOEXEC, 0);
    event_add(acceptor->ready, NULL);
}

static void acceptor_destroy(struct acceptor *acceptor)
{
    LL_DELETE(acceptors, acceptor);
    if (acceptor->ready)
        event_free(acceptor->ready);
    if (acceptor->pause)
        event_free(acceptor->pause);
    if (acceptor->spare >= 0)
        close(acceptor->spare);
    close(acceptor->listener);
    free(acceptor);
}

int orte_rml_accept_from(int fd, void (*accepted)(int fd))
{
    struct event_base *base = opal_loop_base();
    struct acceptor *acceptor = malloc(sizeof *acceptor);
    if (!acceptor) {
        close(fd);
        return opal_fail_memory();
    }
    *acceptor = (struct acceptor){
        .ready = event_new(base, fd, EV_READ | EV_PERSIST, on_connection, acceptor),
        .pause = evtimer_new(base, on_pause_over, acceptor),
        .listener = fd,
        .spare = fcntl(fd, F_DUPFD_CLOEXEC, 0),
        .accepted = accepted,
    };
    LL_PREPEND(acceptors, acceptor);
    if (acceptor->spare >= 0 && acceptor->ready && acceptor->pause &&
        !event_add(acceptor->ready, NULL))
        return OPAL_OK;
    int status = opal_fail_errno("cannot listen for connections");
    acceptor_destroy(acceptor);
    return status;
}

char *orte_rml_get_contact_info(const char *transport)
{
    char **parts = NULL;
    int status = opal_strv_add(&parts, opal_name_to_string(orte_rml_self()).text);
    for (const struct transport *t = transports; t && !status; t = t->next)
        if (t->address && (!transport || !strcmp(transport, t->component->base.name)))
            status = opal_strv_addf(&parts, "%s://%s", t->component->base.name, t->address);
    char *uri = status ? NULL : opal_strv_join(parts, ";");
    opal_strv_free(parts);
    return uri;
}

static struct contact *find_contact(struct opal_name peer)
{
    struct contact *contact;
    HASH_FIND(hh, contacts, &peer, sizeof peer, contact);
    return contact;
}

/* parts is the name, and then the addresses. */
static int check_uri(const char *uri, char *const *parts, struct opal_name *peer)
{
    size_t count = opal_strv_count(parts);
    bool valid = count > 1 && !opal_name_from_string(parts[0], peer);
    for (size_t i = 1; i < count; i++)
        valid = valid && strstr(parts[i], "://");
    return valid ? OPAL_OK
                 : opal_fail(OPAL_ERR_BAD_INPUT,
                             "\"%s\" is not of the form <name>;<transport>://<address>", uri);
}

static int remember(struct opal_name peer, char *const *uris)
{
    struct contact *contact = find_contact(peer);
    if (!contact) {
        if (!(contact = calloc(1, sizeof *contact)))
            return opal_fail_memory();
        contact->peer = peer;
        if (!OPAL_HASH_ADD_OR_FREE(contacts, peer, sizeof peer, contact))
            return opal_fail_memory();
    }
    opal_strv_free(contact->uris);
    contact->uris = NULL;
    return opal_strv_add_all(&contact->uris, uris);
}

int orte_rml_set_contact_info(const char *uri, struct opal_name *peer)
{
    char **parts = NULL;
    int status = opal_strv_add_split(&parts, uri, ";");
    if (!status && !(status = check_uri(uri, parts, peer)))
        status = remember(*peer, parts + 1);
    opal_strv_free(parts);
    return status;
}

int orte_rml_find_contact(struct opal_name peer, const struct orte_rml_conduit *conduit,
                          const struct orte_rml_component **component, char **address)
{
    const struct contact *contact = find_contact(peer);
    int status = opal_fail(OPAL_ERR_UNREACHABLE, "no address of %s is known%s",
                           opal_name_print(peer).text, conduit ? " for this conduit" : "");
    for (char **uri = contact ? contact->uris : NULL; uri && *uri; uri++) {
        char name[32];
        const char *separator = strstr(*uri, "://");
        snprintf(name, sizeof name, "%.*s", (int)(separator - *uri), *uri);
        struct transport *transport;
        if ((conduit && strcmp(name, conduit->transport->base.name) != 0) ||
            (status = use_transport(name, &transport)))
            continue;
        *component = transport->component;
        *address = strdup(separator + strlen("://"));
        return *address ? OPAL_OK : opal_fail_memory();
    }
    return status;
}

bool orte_rml_has_contact(struct opal_name peer)
{
    return find_contact(peer);
}

struct opal_name orte_rml_first_contact(void)
{
    return contacts ? contacts->peer : OPAL_NAME_INVALID;
}

void orte_rml_forget_contact(struct opal_name peer)
{
    struct contact *contact = find_contact(peer);
    if (!contact)
        return;
    HASH_DEL(contacts, contact);
    opal_strv_free(contact->uris);
    free(contact);
}

void orte_rml_contacts_close(void)
{
    while (contacts)
        orte_rml_forget_contact(contacts->peer);
    while (acceptors)
        acceptor_destroy(acceptors);
    while (transports) {
        struct transport *transport = transports;
        transports = transport->next;
        if (transport->component->stop)
            transport->component->stop();
        free(transport->address);
        free(transport);
    }
}
