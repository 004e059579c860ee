/* SPDX-License-Identifier: BSD-3-Clause */
#include "orte/runtime/protocol.h"

#include "opal/config.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { MAX_BOOT = 1 << 26 };

void orte_random(void *bytes, size_t size)
{
    /* Up to 256 bytes come whole. Without a source of secrets it would be unsafe to go on. */
    while (getrandom(bytes, size, 0) != (ssize_t)size)
        if (errno != EINTR)
            abort();
}

uint64_t orte_new_family(void)
{
    uint64_t family;
    orte_random(&family, sizeof family);
    return family;
}

const char *orte_host_name(void)
{
    static struct utsname system;
    if (!system.nodename[0])
        uname(&system);
    return system.nodename;
}

int orte_boot_write(struct opal_dss *dss, int *fd)
{
    size_t size = 0;
    int status = opal_dss_status(dss);
    const void *bytes = status ? NULL : opal_dss_payload(dss, &size);
    *fd = status ? -1 : memfd_create("starling-boot", MFD_CLOEXEC);
    if (!status && (*fd < 0 || dprintf(*fd, "Starling %s %zu\n", PACKAGE_VERSION, size) < 0 ||
                    write(*fd, bytes, size) != (ssize_t)size || lseek(*fd, 0, SEEK_SET)))
        status = opal_fail_errno("cannot write a daemon's instructions");
    if (status && *fd >= 0)
        close(*fd);
    opal_dss_destroy(dss);
    return status;
}

int orte_boot_read(struct opal_dss **dss)
{
    char line[80], version[32], number[16];
    *dss = NULL;
    if (isatty(STDIN_FILENO) || !fgets(line, sizeof line, stdin) ||
        sscanf(line, "Starling %31s %15s", version, number) != 2)
        return opal_fail(OPAL_ERR_BAD_INPUT,
                         "got no instructions. Only mpirun starts this program, through an agent "
                         "that must pass standard input on (no ssh -n or -t; kubectl exec -i)");
    if (strcmp(version, PACKAGE_VERSION) != 0)
        return opal_fail(OPAL_ERR_UNSUPPORTED,
                         "the versions differ: this is Starling MPI %s, and mpirun is %s",
                         PACKAGE_VERSION, version);
    size_t size = OPAL_MIN(strtoul(number, NULL, 10), MAX_BOOT);
    char *bytes = malloc(size + 1);
    if (!bytes)
        return opal_fail_memory();
    *dss = opal_dss_load(bytes, fread(bytes, 1, size, stdin));
    free(bytes);
    return OPAL_OK;
}

void orte_identity_codec(struct opal_dss *dss, struct orte_identity *identity)
{
    opal_dss_u32(dss, &identity->job_size);
    opal_dss_u32(dss, &identity->universe_size);
    opal_dss_u32(dss, &identity->app_number);
    opal_dss_u32(dss, &identity->node_count);
    opal_dss_u32(dss, &identity->local_size);
    opal_dss_u32(dss, &identity->local_rank);
    opal_dss_u32(dss, &identity->node_rank);
    opal_dss_bool(dss, &identity->held);
    opal_dss_bool(dss, &identity->traceable);
    opal_dss_string(dss, &identity->host);
    opal_dss_string(dss, &identity->parent_port);
    opal_dss_fixed(dss, identity->key, sizeof identity->key);
}

void orte_identity_clear(struct orte_identity *identity)
{
    free(identity->host);
    free(identity->parent_port);
    *identity = (struct orte_identity){0};
}

void orte_abort_codec(struct opal_dss *dss, struct orte_abort *abort)
{
    opal_dss_jobid(dss, &abort->job);
    opal_dss_i32(dss, &abort->code);
    opal_dss_string(dss, &abort->reason);
}

void orte_spawn_codec(struct opal_dss *dss, struct orte_spawn *spawn)
{
    opal_dss_name(dss, &spawn->parent);
    opal_dss_string(dss, &spawn->parent_port);
    orte_job_spec_codec(dss, &spawn->spec);
}

void orte_name_entry_codec(struct opal_dss *dss, struct orte_name_entry *entry)
{
    opal_dss_jobid(dss, &entry->owner);
    opal_dss_string(dss, &entry->name);
    opal_dss_bytes(dss, &entry->value, &entry->size);
    opal_dss_bool(dss, &entry->once);
    opal_dss_double(dss, &entry->wait);
}

void orte_name_entry_clear(struct orte_name_entry *entry)
{
    free(entry->name);
    free(entry->value);
    *entry = (struct orte_name_entry){0};
}
