/* SPDX-License-Identifier: BSD-3-Clause */
/* The nodes of a Slurm allocation. */
#include "orte/mca/ras/ras.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct expansion {
    struct orte_hosts *hosts; /* NULL to count only */
    uint32_t count;
    char name[256];
};

static const char *variable(const char *name, const char *older_name)
{
    const char *value = getenv(name);

    return value ? value : getenv(older_name);
}

static int add_node(struct expansion *expansion)
{
    if (++expansion->count > ORTE_MAX_NODES)
        return opal_fail(OPAL_ERR_BAD_INPUT, "it has over %d nodes", ORTE_MAX_NODES);
    if (!expansion->hosts)
        return OPAL_OK;
    const char *own = getenv("SLURMD_NODENAME");
    const struct orte_host host = {.name = expansion->name,
                                   .local = own && !strcmp(own, expansion->name)};
    int status = orte_host_check_name(host.name);
    return status ? status : orte_hosts_add(expansion->hosts, &host, "the Slurm allocation");
}

/* Add the names that begin with the first length bytes of name and go on as the pattern from text
 * to end does: "rack[0-1]_blade[01-03,07]". Leading zeros fix a range's width.
 */
static int expand(struct expansion *expansion, size_t length, const char *text, const char *end)
{
    size_t plain = OPAL_MIN(strcspn(text, "["), (size_t)(end - text));

    if (length + plain + 12 >= sizeof expansion->name)
        return opal_fail(OPAL_ERR_BAD_INPUT, "a name is too long");
    length += (size_t)sprintf(expansion->name + length, "%.*s", (int)plain, text);
    if ((text += plain) == end)
        return add_node(expansion);
    const char *rest = strchr(text, ']');
    do {
        const char *start = ++text;
        int width = (int)strspn(start, "0123456789");
        struct orte_range range;
        if (!rest || !width || width > 10 || !orte_range_read(&text, &range) ||
            (text < rest && *text != ','))
            return opal_fail(OPAL_ERR_BAD_INPUT, "a range is not valid at \"%.20s\"", start);
        for (uint32_t number = range.first; number <= range.last; number++) {
            int digits = sprintf(expansion->name + length, "%0*u", width, number);
            int status = expand(expansion, length + (size_t)digits, rest + 1, end);
            if (status)
                return status;
        }
    } while (text < rest);
    return OPAL_OK;
}

/* The next comma outside brackets, or the end. */
static const char *pattern_end(const char *text)
{
    for (bool inside = false; *text && (inside || *text != ','); text++)
        inside = *text == '[' || (inside && *text != ']');
    return text;
}

static int read_nodes(struct orte_hosts *hosts, const char *list)
{
    struct expansion expansion = {.hosts = hosts};

    for (const char *text = list, *end;; text = end + 1) {
        end = pattern_end(text);
        int status = expand(&expansion, 0, text, end);
        if (status)
            return opal_fail(status, "SLURM_JOB_NODELIST=%.200s: %s", list, opal_error_text());
        if (!*end)
            return OPAL_OK;
    }
}

/* "2(x3),1" has a count for each node, in order. */
static bool read_slots(struct orte_hosts *hosts, const char *text)
{
    uint32_t node = 0;

    for (char *end;; text = end + 1) {
        unsigned long slots = strtoul(text, &end, 10), nodes = 1;
        if (!strncmp(end, "(x", 2)) {
            nodes = strtoul(end + 2, &end, 10);
            if (*end++ != ')')
                return false;
        }
        if (!slots || slots > ORTE_MAX_RANKS || nodes > hosts->count - node)
            return false;
        while (nodes--)
            hosts->items[node++].slots = (uint32_t)slots;
        if (*end != ',')
            return !*end && node == hosts->count;
    }
}

static int list_hosts(const struct orte_job_spec *spec, struct orte_hosts *hosts)
{
    const char *nodes = variable("SLURM_JOB_NODELIST", "SLURM_NODELIST");
    const char *slots = variable("SLURM_TASKS_PER_NODE", "SLURM_JOB_CPUS_PER_NODE");
    const char *cpus = getenv("SLURM_JOB_CPUS_PER_NODE");

    /* A login to a node of a job may be given the job's id alone. */
    if (!nodes)
        return OPAL_OK;
    int status = read_nodes(NULL, nodes); /* so that too long a list takes no memory */
    if (status || (status = read_nodes(hosts, nodes)) || (slots && read_slots(hosts, slots)))
        return status;
    /* In a shell that srun started, the tasks are those of that step, on perhaps fewer nodes. */
    if (getenv("SLURM_STEP_NODELIST") && cpus && read_slots(hosts, cpus))
        return OPAL_OK;
    return opal_fail(OPAL_ERR_BAD_INPUT,
                     "SLURM_TASKS_PER_NODE=%s does not give a count for each of the %u nodes in "
                     "SLURM_JOB_NODELIST",
                     slots ? slots : "", hosts->count);
}

const struct orte_ras_component mca_ras_slurm_component = {
    .base = {.abi = OPAL_MCA_ABI,
             .version = ORTE_RAS_VERSION,
             .name = "slurm",
             .priority = 50,
             .help = "The nodes of salloc or sbatch",
             .triggers = "SLURM_JOB_ID,SLURM_JOBID"},
    .list_hosts = list_hosts,
};
