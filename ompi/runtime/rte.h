/* SPDX-License-Identifier: BSD-3-Clause */
/* All that the MPI layer asks of its launcher, whichever that is. No other part of ompi/ calls
 * orte/. Calls that block make no MPI progress. Any thread may call, between init and finalize.
 */
#pragma once

#include "opal/util/name.h"

enum { OMPI_RTE_KEY_SIZE = 32 };

struct ompi_rte_process {
    struct opal_name name;
    uint32_t job_size;
    uint32_t universe_size;
    uint32_t app_number;
    uint32_t node_count; /* the nodes that the job runs on */
    uint32_t local_size; /* the job's processes on this node */
    uint32_t local_rank; /* among those, in the order of their ranks */
    uint32_t node_rank;  /* among the processes of all jobs on this node */
    bool singleton;
    const char *host;
    const char *parent_port;                  /* NULL unless the job was spawned */
    uint8_t transport_key[OMPI_RTE_KEY_SIZE]; /* a secret that the job's processes share */
};

/* This process. Valid between init and finalize. */
extern struct ompi_rte_process ompi_rte;

/* Counted and repeatable. The first marks the process as in MPI, and the last as having left it. */
OPAL_MUST_CHECK int ompi_rte_init(void);
void ompi_rte_finalize(void);

/* Move that mark while the runtime stays open. A process that exits in MPI fails its job. */
void ompi_rte_mark_in_mpi(bool in_mpi);

/* A number that two processes of one launcher share exactly when they share a node. For this job's
 * processes it costs no message. OPAL_ERR_NOT_FOUND for a process of another launcher.
 */
OPAL_MUST_CHECK int ompi_rte_node_of(struct opal_name name, uint32_t *node);

/* Whether the launcher knows the process to be on this node. */
bool ompi_rte_is_local(struct opal_name name);

/* Where a process of this node is bound, for opal_locality_compare(). The caller frees the string,
 * which is NULL for an unbound process. Asks the launcher, so keep it out of start-up.
 */
OPAL_MUST_CHECK int ompi_rte_locality(struct opal_name name, char **locality);

enum ompi_rte_directory { OMPI_RTE_TOP_DIR, OMPI_RTE_JOB_DIR, OMPI_RTE_PROCESS_DIR };

/* A private session directory, made on first use. The path lasts until finalize. */
OPAL_MUST_CHECK int ompi_rte_directory(enum ompi_rte_directory which, const char **path);

/* Set a value of this process. Others see it after the next commit, which waits for nobody. */
OPAL_MUST_CHECK int ompi_rte_publish(const char *key, const void *bytes, size_t size);
OPAL_MUST_CHECK int ompi_rte_commit(void);

/* A copy of a process's value, for the caller to free. Blocks until that process has made its first
 * commit. OPAL_ERR_NOT_FOUND if it has not set the key, or has ended without a commit. A value that
 * replaces an earlier one is sure to be seen only after a fence.
 */
OPAL_MUST_CHECK int ompi_rte_lookup(struct opal_name name, const char *key, void **bytes,
                                    size_t *size);

/* Carry all the values of a process to one that has another launcher, as connect and accept do.
 * The caller frees the exported bytes.
 */
OPAL_MUST_CHECK int ompi_rte_export_values(struct opal_name name, void **bytes, size_t *size);
OPAL_MUST_CHECK int ompi_rte_import_values(const void *bytes, size_t size);

/* Forget the values of a process, or with a wildcard vpid those of a job. */
void ompi_rte_forget(struct opal_name name);

/* Wait for every process of the job. One fence at a time. */
OPAL_MUST_CHECK int ompi_rte_fence(void);

/* The same in steps. The test sleeps for up to seconds, and returns as soon as the fence is over.
 */
OPAL_MUST_CHECK int ompi_rte_fence_start(void);
OPAL_MUST_CHECK int ompi_rte_fence_test(double seconds, bool *done);

/* For a process that may soon be killed. */
void ompi_rte_flush_stdio(void);

/* Flush stdio and end the job. The launcher's report quotes reason, which may be NULL. A code that
 * is not 0 never gives the exit status 0. Also works outside init and finalize.
 */
_Noreturn void ompi_rte_abort(int code, const char *reason);

/* End the jobs of these processes. Returns unless this process belongs to one of them. */
OPAL_MUST_CHECK int ompi_rte_abort_peers(const struct opal_name *peers, size_t count, int code);

/* Returns at once, unless the user asked to hold this rank until a debugger has attached. */
OPAL_MUST_CHECK int ompi_rte_wait_for_debugger(void);

/* One program of a job to spawn. All but argv and count may be NULL. */
struct ompi_rte_program {
    char *const *argv;
    uint32_t count;
    char *const *env;  /* NAME=VALUE, on top of this process's environment */
    const char *wdir;  /* instead of this process's directory */
    const char *path;  /* to search before PATH */
    const char *hosts; /* as for --host */
    const char *hostfile;
};

/* Start a job whose ranks find parent_port in ompi_rte, and return once all have been started. */
OPAL_MUST_CHECK int ompi_rte_spawn(const struct ompi_rte_program *programs, size_t count,
                                   const char *parent_port, struct opal_jobid *job, uint32_t *size);

/* The launcher's name service. A name that is taken is OPAL_ERR_EXISTS, and a missing one is
 * OPAL_ERR_NOT_FOUND. The caller frees a port that it has looked up.
 */
OPAL_MUST_CHECK int ompi_rte_publish_name(const char *service, const char *port);
OPAL_MUST_CHECK int ompi_rte_lookup_name(const char *service, char **port);
OPAL_MUST_CHECK int ompi_rte_unpublish_name(const char *service);
