/* SPDX-License-Identifier: BSD-3-Clause */
#include "orte/mca/ess/base/foreign.h"

#include "opal/util/hash.h"
#include "opal/util/strv.h"
#include "orte/mca/grpcomm/modex.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static const struct orte_foreign_store *store;
static uint32_t *nodes; /* by rank */
static unsigned epoch;  /* counts joins, so that one's values are not taken for the next's */
static _Atomic unsigned commits; /* in this epoch */

/* A token is an abstract socket, which the kernel frees with its holder. */
int orte_foreign_claim(bool keep, const char *format, ...)
{
    char identity[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(identity, sizeof identity, format, args);
    va_end(args);
    uint64_t hash = 0xcbf29ce484222325; /* FNV-1a: all can see the name, and identity is a secret */
    for (const char *byte = identity; *byte; byte++)
        hash = (hash ^ (uint8_t)*byte) * 0x100000001b3;
    struct sockaddr_un name = {AF_UNIX};
    snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "starling-rank-%" PRIx64, hash);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return opal_fail_errno("cannot make a socket");
    if (keep && !bind(fd, (struct sockaddr *)&name, sizeof name) && !listen(fd, SOMAXCONN))
        return OPAL_OK;
    struct ucred holder = {0};
    bool taken = !connect(fd, (struct sockaddr *)&name, sizeof name) &&
                 !getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &holder, &(socklen_t){sizeof holder}) &&
                 holder.uid == geteuid() && holder.pid != getpid();
    close(fd);
    return taken ? opal_fail(OPAL_ERR_EXISTS, ORTE_RANK_IS_TAKEN) : OPAL_OK;
}

/* Serial 0 is a rank's greeting, and its commits follow. */
struct key {
    char text[40];
};

static struct key key_of(unsigned serial)
{
    struct key key;
    snprintf(key.text, sizeof key.text, "starling-%u-%u", epoch, serial);
    return key;
}

/* Consumes values. */
static int put(unsigned serial, struct opal_dss *values)
{
    size_t size = 0;
    const void *bytes = opal_dss_payload(values, &size);
    int status = opal_dss_status(values);
    if (!status)
        status = store->put(key_of(serial).text, bytes, size);
    opal_dss_destroy(values);
    return status;
}

static int get(uint32_t rank, unsigned serial, struct opal_dss **values)
{
    void *bytes = NULL;
    size_t size = 0;
    int status = store->get(rank, key_of(serial).text, &bytes, &size);
    *values = status ? NULL : opal_dss_load(bytes, size);
    free(bytes);
    return status;
}

static int barrier(void)
{
    int status = store->barrier_start();
    return status ? status : store->barrier_test(-1, &(bool){false});
}

static int commit(struct opal_dss *values)
{
    unsigned serial = ++commits;
    int status = put(serial, values);
    return status || serial > 1 ? status : barrier();
}

static int fetch(struct opal_name proc, const char *key)
{
    int status = orte_foreign_node_of(proc, &(uint32_t){0});
    for (unsigned serial = 1; !status; serial++) {
        struct opal_dss *values;
        if ((status = get(proc.vpid, serial, &values)))
            return status == OPAL_ERR_NOT_FOUND && serial > 1 ? OPAL_OK : status;
        status = orte_modex_merge(values);
        opal_dss_destroy(values);
    }
    return status;
}

/* Rank 0's family and key become the job's. */
struct greeting {
    uint32_t host; /* a hash of its name */
    uint64_t family;
    uint8_t key[ORTE_KEY_SIZE];
};

static void greeting_codec(struct opal_dss *dss, struct greeting *greeting)
{
    opal_dss_u32(dss, &greeting->host);
    opal_dss_u64(dss, &greeting->family);
    opal_dss_fixed(dss, greeting->key, sizeof greeting->key);
}

static int greet(uint64_t family)
{
    struct greeting own = {.family = family};
    HASH_VALUE(orte_host_name(), strlen(orte_host_name()), own.host);
    orte_random(own.key, sizeof own.key);
    struct opal_dss *values = opal_dss_create();
    greeting_codec(values, &own);
    int status = put(0, values);
    return status ? status : barrier();
}

static int read_greeting(uint32_t rank, struct greeting *greeting)
{
    struct opal_dss *values;
    int status = get(rank, 0, &values);
    if (status)
        return opal_fail(OPAL_ERR_UNREACHABLE, "rank %u did not answer as a Starling program: %s",
                         rank, opal_error_text());
    greeting_codec(values, greeting);
    status = opal_dss_status(values);
    opal_dss_destroy(values);
    return status;
}

static int locate_by_host(uint32_t size)
{
    int status = OPAL_OK;
    for (uint32_t rank = 0; rank < size && !status; rank++) {
        struct greeting greeting = {0};
        status = read_greeting(rank, &greeting);
        nodes[rank] = greeting.host;
    }
    return status;
}

/* Number the nodes from 0 in the order of their first ranks, and count this node's ranks. */
static int survey_nodes(struct orte_identity *identity, uint32_t own)
{
    uint32_t *seen = calloc(identity->job_size, sizeof *seen);
    if (!seen)
        return opal_fail_memory();
    for (uint32_t rank = 0; rank < identity->job_size; rank++) {
        uint32_t node = 0;
        while (node < identity->node_count && seen[node] != nodes[rank])
            node++;
        if (node == identity->node_count)
            seen[identity->node_count++] = nodes[rank];
        nodes[rank] = node;
    }
    free(seen);
    for (uint32_t rank = 0; rank < identity->job_size; rank++) {
        identity->local_size += nodes[rank] == nodes[own];
        identity->local_rank += nodes[rank] == nodes[own] && rank < own;
    }
    identity->node_rank = OPAL_MAX(identity->node_rank, identity->local_rank);
    return OPAL_OK;
}

int orte_foreign_join(const struct orte_foreign_store *means, const char *legacy)
{
    static struct orte_exchange exchange;
    struct orte_identity *identity = &orte_process.identity;
    if (orte_process.name.vpid >= identity->job_size)
        return opal_fail(OPAL_ERR_BAD_INPUT, "the launcher gives rank %u in a job of size %u",
                         orte_process.name.vpid, identity->job_size);
    store = means;
    epoch++;
    commits = 0;
    char *port = NULL;
    uint64_t family = legacy ? strtoull(legacy, &port, 16) : orte_new_family();
    if (!(identity->host = strdup(orte_host_name())) ||
        !(nodes = calloc(identity->job_size, sizeof *nodes)) ||
        (port && *port == ':' && !(identity->parent_port = strdup(port + 1))))
        return opal_fail_memory();
    struct greeting first = {0};
    int status;
    if ((status = greet(family)) || (status = read_greeting(0, &first)))
        return status;
    if ((status = store->locate(nodes)) == OPAL_ERR_NOT_FOUND)
        status = locate_by_host(identity->job_size);
    if (status)
        return status;
    orte_process.name.job = (struct opal_jobid){first.family, 1};
    memcpy(identity->key, first.key, sizeof first.key);
    identity->universe_size = OPAL_MAX(identity->universe_size, identity->job_size);
    exchange = (struct orte_exchange){commit, fetch, store->barrier_start, store->barrier_test};
    orte_modex_open(orte_process.name, 1);
    orte_modex_use(&exchange);
    return survey_nodes(identity, orte_process.name.vpid);
}

void orte_foreign_leave(void)
{
    free(nodes);
    nodes = NULL;
}

int orte_foreign_node_of(struct opal_name proc, uint32_t *node)
{
    if (!opal_jobid_equal(proc.job, orte_process.name.job) ||
        proc.vpid >= orte_process.identity.job_size)
        return opal_fail(OPAL_ERR_NOT_FOUND, "%s is not of this job", opal_name_print(proc).text);
    *node = nodes[proc.vpid];
    return OPAL_OK;
}

int orte_foreign_announce_abort(struct opal_jobid job, int code, const char *reason)
{
    if (!opal_jobid_equal(job, orte_process.name.job))
        return opal_fail(OPAL_ERR_UNSUPPORTED, "this launcher lets a rank end only its own job");
    opal_warn("rank %u on %s %s with code %d%s%s", orte_process.name.vpid, orte_host_name(),
              reason ? "aborted" : "called MPI_Abort", code, reason ? ": " : "",
              reason ? reason : "");
    return OPAL_OK;
}

char *orte_foreign_bequeath(const struct orte_job_spec *spec, const char *parent_port,
                            struct opal_jobid *job, uint32_t *size)
{
    *job = (struct opal_jobid){orte_new_family(), 1};
    *size = 0;
    for (uint32_t i = 0; i < spec->app_count; i++)
        *size += spec->apps[i].count;
    char *legacy;
    return asprintf(&legacy, "%" PRIx64 "%s%s", (uint64_t)job->family, parent_port ? ":" : "",
                    parent_port ? parent_port : "") < 0
               ? NULL
               : legacy;
}

int orte_foreign_place(const struct orte_job_spec *spec, const struct orte_app_spec *app,
                       struct orte_foreign_place *place)
{
    const struct orte_hosts *hosts = app->hosts.count ? &app->hosts : &app->hostfile;
    char **words = NULL;
    int status = OPAL_OK;
    for (uint32_t i = 0; i < hosts->count && !status; i++) {
        const struct orte_host *host = &hosts->items[i];
        status = host->slots ? opal_strv_addf(&words, "%s:%u", host->name, host->slots)
                             : opal_strv_add(&words, host->name);
    }
    place->hosts = opal_strv_join(words, ",");
    opal_strv_free(words);
    const char *wdir = app->wdir ? app->wdir : "";
    const char *cwd = *wdir == '/' || !spec->cwd ? "" : spec->cwd;
    if (asprintf(&place->directory, "%s%s%s", cwd, *cwd && *wdir ? "/" : "", wdir) < 0)
        place->directory = NULL;
    return status || (place->hosts && place->directory) ? status : opal_fail_memory();
}
