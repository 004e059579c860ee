/* SPDX-License-Identifier: BSD-3-Clause */
/* A PMIx server that costs nothing until it is used.
 *
 * Loading and starting OpenPMIx takes longer than a whole job of Starling's, and nothing tells in
 * advance whether a script will run a PMIx client. So each job gets a door: a loopback port that
 * its ranks take for the server's. The first caller has the real server started (host.h) and the
 * job registered, and callers are then relayed to it.
 */
#include "opal/event/loop.h"
#include "opal/util/path.h"
#include "opal/util/strv.h"
#include "orte/mca/pmi/pmix/caller.h"
#include "orte/mca/pmi/pmix/host.h"
#include "orte/mca/pmi/pmix/relay.h"
#include "orte/runtime/daemon.h"

#include <dlfcn.h>
#include <event2/listener.h>
#include <fcntl.h>
#include <limits.h>
#include <pmix_version.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct door {
    struct orte_job *job;
    struct evconnlistener *listener;
    struct relay *relays;
    char **env; /* what all its ranks get */
    UT_hash_handle hh;
};

static struct door *doors;
static const struct orte_pmix_host *host; /* once it runs */
static struct sockaddr_in host_address;

/* OpenPMIx uses select(), so low descriptors are kept for it however many ranks start first. */
static int reserved[12];
static size_t reserved_count;

static void release_descriptors(void)
{
    while (reserved_count)
        close(reserved[--reserved_count]);
}

static int start_host(void)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" ORTE_PMIX_HOST_LIBRARY, opal_install_dir(OPAL_DIR_LIB));
    release_descriptors();
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const struct orte_pmix_host *loaded = library ? dlsym(library, "orte_pmix_host") : NULL;
    int status =
        loaded ? loaded->start(&host_address) : opal_fail(OPAL_ERR_SYSTEM, "%s", dlerror());
    opal_verbose(&orte_pmi_framework, 1, "pmix: %s", status ? opal_error_text() : "server started");
    host = status ? NULL : loaded;
    return status;
}

static int admit(struct orte_job *job)
{
    int status = host ? OPAL_OK : start_host();
    return status ? status : host->admit(job);
}

/* A client that is turned away might go on as a job of its own, so the job must not. */
static void give_up(struct door *door)
{
    opal_error_set("the PMIx server on %s cannot serve the job: %s", orte_daemon_host(),
                   opal_error_text());
    orte_job_tell(door->job, ORTE_NEWS_FAILED, 1, opal_error_text());
    evconnlistener_disable(door->listener);
}

static void on_caller(struct evconnlistener *listener, int fd, struct sockaddr *from, int size,
                      void *arg)
{
    struct door *door = arg;
    if (caller_is_stranger(fd)) {
        close(fd);
        return;
    }
    int status = admit(door->job);
    if (status)
        close(fd);
    if (status || relay_open(&door->relays, fd, &host_address))
        give_up(door);
}

static void on_accept_failed(struct evconnlistener *listener, void *door)
{
    opal_error_set_errno("cannot accept a client");
    give_up(door);
}

static void on_fetch(const struct orte_rml_sender *from, struct opal_dss *request, void *arg)
{
    struct opal_name name = {0};
    opal_dss_name(request, &name);
    struct orte_proc *proc = orte_proc_find(name);
    int status = proc ? admit(proc->job) : opal_fail(OPAL_ERR_NOT_FOUND, "its job has ended");
    if (status || (status = host->fetch(from, proc)))
        orte_rml_reply(from, status, NULL);
}

/* The port, or 0 if there is no loopback interface. */
static unsigned open_door(struct door *door)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    door->listener = evconnlistener_new_bind(opal_loop_base(), on_caller, door,
                                             LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC,
                                             SOMAXCONN, (struct sockaddr *)&address, (int)size);
    if (!door->listener ||
        getsockname(evconnlistener_get_fd(door->listener), (struct sockaddr *)&address, &size))
        return 0;
    evconnlistener_set_error_cb(door->listener, on_accept_failed);
    return ntohs(address.sin_port);
}

/* What PMIx_server_setup_fork() would say. Clients of each version look for their own address. */
static int describe_server(struct door *door, unsigned port)
{
    static const char *const versions[] = {"2", "21", "3", "4", "41"};
    static char *const fixed[] = {
        "PMIX_SECURITY_MODE=native",
        "PMIX_GDS_MODULE=hash",
        "PMIX_BFROP_BUFFER_TYPE=PMIX_BFROP_BUFFER_NON_DESC",
        /* Without these Open MPI 4 takes each rank for a singleton, and binds it again. */
        "OMPI_MCA_schizo=^orte,slurm,flux,jsm",
        "OMPI_MCA_orte_bound_at_launch=1",
        NULL,
    };
    char ***env = &door->env;
    int status = opal_strv_add_all(env, fixed);
    for (size_t i = 0; i < OPAL_COUNT_OF(versions) && !status; i++)
        status = opal_strv_addf(env, "PMIX_SERVER_URI%s=%s.%u;tcp4://127.0.0.1:%u", versions[i],
                                ORTE_PMIX_SERVER_NAME, orte_daemon.name.vpid, port);
    if (status ||
        (status = opal_strv_addf(env, "PMIX_VERSION=%ld.%ld.%ld", PMIX_VERSION_MAJOR,
                                 PMIX_VERSION_MINOR, PMIX_VERSION_RELEASE)) ||
        (status = opal_strv_addf(env, "PMIX_HOSTNAME=%s", orte_daemon_host())) ||
        (status = opal_strv_addf(env, "PMIX_NAMESPACE=%s", orte_pmi_label_of(door->job).text)))
        return status;
    return orte_pmix_is_crowded(door->job) ? opal_strv_add(env, "OMPI_MCA_mpi_oversubscribe=1")
                                           : OPAL_OK;
}

static struct door *find_door(const struct orte_job *job)
{
    struct door *door;
    HASH_FIND_PTR(doors, &job, door);
    return door;
}

static int start(void)
{
    while (reserved_count < OPAL_COUNT_OF(reserved) &&
           (reserved[reserved_count] = reserved_count ? fcntl(reserved[0], F_DUPFD_CLOEXEC, 0)
                                                      : open("/", O_PATH | O_CLOEXEC)) >= 0)
        reserved_count++;
    return orte_rml_recv_buffer_nb(OPAL_NAME_WILDCARD, ORTE_TAG_PMIX_FETCH, true, on_fetch, NULL);
}

static void stop(void)
{
    orte_rml_recv_cancel(OPAL_NAME_WILDCARD, ORTE_TAG_PMIX_FETCH);
    release_descriptors();
    if (host)
        host->stop();
    host = NULL;
}

static int job_start(struct orte_job *job)
{
    int status = host ? host->job_start(job) : OPAL_OK;
    if (status || !job->local.count)
        return status;
    struct door *door = calloc(1, sizeof *door);
    if (!door)
        return opal_fail_memory();
    door->job = job;
    if (!OPAL_HASH_ADD_OR_FREE(doors, job, sizeof(void *), door))
        return opal_fail_memory();
    return describe_server(door, open_door(door));
}

static int prepare_rank(struct orte_proc *proc, struct orte_pmi_rank *rank)
{
    int status = opal_strv_add_all(&rank->env, find_door(proc->job)->env);
    return status ? status : opal_strv_addf(&rank->env, "PMIX_RANK=%u", proc->name.vpid);
}

static void job_release(struct orte_job *job)
{
    if (host)
        host->job_release(job);
}

static void job_end(struct orte_job *job)
{
    struct door *door = find_door(job);
    if (door) {
        HASH_DEL(doors, door);
        if (door->listener)
            evconnlistener_free(door->listener);
        relay_close_all(&door->relays);
        opal_strv_free(door->env);
        free(door);
    }
    if (host)
        host->job_end(job);
}

const struct orte_pmi_component mca_pmi_pmix_component = {
    .base = {.abi = OPAL_MCA_ABI,
             .version = ORTE_PMI_VERSION,
             .name = "pmix",
             .priority = 50,
             .help = "PMIx, for programs built with Open MPI and other PMIx clients"},
    .start = start,
    .stop = stop,
    .job_start = job_start,
    .prepare_rank = prepare_rank,
    .job_release = job_release,
    .job_end = job_end,
};
