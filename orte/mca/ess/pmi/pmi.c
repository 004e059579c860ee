/* SPDX-License-Identifier: BSD-3-Clause */
/* A rank under a launcher that speaks PMI-1: Hydra, or srun --mpi=pmi2. */
#include "opal/util/memory.h"
#include "opal/util/strv.h"
#include "opal/util/text.h"
#include "orte/mca/ess/base/foreign.h"
#include "orte/mca/ess/pmi/link.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The bytes in one value. Escaped, they still fit a line of 1,024. */
enum { PART_SIZE = 220 };

static char *space; /* the name of the job's key-value space, once connected */
static pid_t owner;
static bool in_mpi;

/* Take one value out of an answer, unescaped, and free the answer. */
static int extract(struct orte_pmi1_message *reply, const char *key, char **value, size_t *size)
{
    const char *text = orte_pmi1_value(reply, "%s", key);
    int status = !text ? opal_fail(OPAL_ERR_NOT_FOUND, "the launcher's answer has no %s", key)
                 : (*value = strdup(text)) ? OPAL_OK
                                           : opal_fail_memory();
    if (!status && size)
        *size = orte_pmi1_unescape(*value);
    free(reply->text);
    return status;
}

static int get_text(const char *key, char **value, size_t *size)
{
    struct orte_pmi1_message reply;
    int status = link_ask(&reply, "cmd=get kvsname=%s key=%s\n", space, key);
    return status ? status : extract(&reply, "value", value, size);
}

/* Each part starts with "+" if another follows, and else with ".". */
static int put(const char *key, const void *bytes, size_t size)
{
    int status = OPAL_OK;
    for (size_t done = 0; done < size && !status; done += PART_SIZE) {
        char *part = orte_pmi1_escape((const char *)bytes + done, OPAL_MIN(size - done, PART_SIZE));
        status = part ? link_ask(NULL, "cmd=put kvsname=%s key=%s-%u-%zu value=%c%s\n", space, key,
                                 orte_process.name.vpid, done / PART_SIZE,
                                 size - done > PART_SIZE ? '+' : '.', part)
                      : opal_fail_memory();
        free(part);
    }
    return status;
}

static int get(uint32_t rank, const char *key, void **bytes, size_t *size)
{
    FILE *whole = open_memstream((char **)bytes, size);
    if (!whole)
        return opal_fail_memory();
    int status = OPAL_OK;
    for (unsigned index = 0, more = true; more; index++) {
        char name[64], *part = NULL;
        size_t length = 0;
        snprintf(name, sizeof name, "%s-%u-%u", key, rank, index);
        status = get_text(name, &part, &length);
        more = length && *part == '+';
        if (length)
            fwrite(part + 1, 1, length - 1, whole);
        free(part);
    }
    return opal_memstream_close(whole, (char **)bytes, status);
}

static int locate(uint32_t *nodes)
{
    char *mapping = NULL;
    int status = get_text("PMI_process_mapping", &mapping, NULL);
    if (!status && orte_pmi1_parse_mapping(mapping, nodes, orte_process.identity.job_size))
        status = OPAL_ERR_NOT_FOUND;
    free(mapping);
    return status;
}

static int read_variable(const char *name, uint32_t *value)
{
    const char *text = getenv(name);
    long number = 0;
    int status = text ? opal_parse_int(text, 0, INT_MAX, &number)
                      : opal_fail(OPAL_ERR_NOT_FOUND, "it is not set");
    *value = (uint32_t)number;
    return status ? opal_fail(status, "%s: %s", name, opal_error_text()) : OPAL_OK;
}

/* A child that has inherited the socket is known by it, and one that has not by its session. */
static int claim(int fd, uint32_t rank)
{
    struct stat about;
    bool inherited = !fstat(fd, &about) && S_ISSOCK(about.st_mode);
    int by_session = orte_foreign_claim(inherited, "pmi session %d rank %u", getsid(0), rank);
    if (inherited)
        return orte_foreign_claim(true, "pmi socket %ju", (uintmax_t)about.st_ino);
    return by_session ? by_session : opal_fail(OPAL_ERR_NOT_FOUND, "PMI_FD has been closed");
}

/* Hydra hangs up after this, and a session may yet be opened after MPI_Finalize. */
static void say_goodbye(void)
{
    if (!in_mpi && owner == getpid())
        link_ask(NULL, "cmd=finalize\n");
}

static int connect_to_server(void)
{
    uint32_t fd;
    struct orte_pmi1_message reply;
    int status;
    if ((status = read_variable("PMI_FD", &fd)) ||
        (status = claim((int)fd, orte_process.name.vpid)) || (status = link_open((int)fd)))
        return status;
    if (link_ask(NULL, "cmd=init pmi_version=1 pmi_subversion=1\n") ||
        link_ask(&reply, "cmd=get_my_kvsname\n") || extract(&reply, "kvsname", &space, NULL))
        return OPAL_ERR_UNREACHABLE;
    owner = getpid();
    return atexit(say_goodbye) ? opal_fail_memory() : OPAL_OK;
}

/* 0 if the launcher does not know. */
static uint32_t ask_number(const char *command, const char *key)
{
    struct orte_pmi1_message reply;
    if (link_ask(&reply, "cmd=%s\n", command))
        return 0;
    long number = orte_pmi1_number(&reply, key, 0);
    free(reply.text);
    return (uint32_t)OPAL_MAX(number, 0);
}

static int init(void)
{
    static const struct orte_foreign_store store = {put, get, link_barrier_start, link_barrier_test,
                                                    locate};
    struct orte_identity *identity = &orte_process.identity;
    if (!getenv("PMI_FD") && getenv("PMI_PORT"))
        return opal_fail(OPAL_ERR_UNSUPPORTED, "the launcher offers PMI-1 only at PMI_PORT, and "
                                               "Starling needs PMI_FD: leave out -pmi-port");
    int status;
    if ((status = read_variable("PMI_RANK", &orte_process.name.vpid)) ||
        (status = read_variable("PMI_SIZE", &identity->job_size)) ||
        (!space && (status = connect_to_server())))
        return status;
    in_mpi = true;
    identity->app_number = ask_number("get_appnum", "appnum");
    identity->universe_size = ask_number("get_universe_size", "size");
    const char *spawned = getenv("PMI_SPAWNED");
    char *legacy = NULL;
    if (spawned && !strcmp(spawned, "1") && get_text(ORTE_FOREIGN_LEGACY, &legacy, &(size_t){0}))
        legacy = NULL;
    if ((status = orte_foreign_join(&store, legacy)))
        orte_foreign_leave();
    free(legacy);
    return status == OPAL_ERR_NOT_FOUND ? OPAL_ERR_UNREACHABLE : status;
}

static void mark(bool inside)
{
    in_mpi = inside;
}

static void finalize(void)
{
    in_mpi = false;
    orte_foreign_leave();
}

static int abort_job(struct opal_jobid job, int code, const char *reason)
{
    char request[48];
    snprintf(request, sizeof request, "cmd=abort exitcode=%d\n", orte_abort_status(code));
    int status = orte_foreign_announce_abort(job, code, reason);
    return status ? status : link_tell(request);
}

static int write_program(FILE *out, const struct orte_job_spec *spec, uint32_t index,
                         const char *legacy)
{
    const struct orte_app_spec *app = &spec->apps[index];
    if (opal_strv_count(app->env))
        return opal_fail(OPAL_ERR_UNSUPPORTED, "PMI-1 cannot give a spawned program variables");
    for (char **word = app->argv; *word; word++)
        if (!**word || strchr(*word, '\n'))
            return opal_fail(OPAL_ERR_UNSUPPORTED,
                             "PMI-1 cannot carry an argument that is empty or has a line break");
    fprintf(out, "mcmd=spawn\nnprocs=%u\nexecname=%s\ntotspawns=%u\nspawnssofar=%u\nargcnt=%zu\n",
            app->count, app->argv[0], spec->app_count, index + 1, opal_strv_count(app->argv) - 1);
    for (int i = 1; app->argv[i]; i++)
        fprintf(out, "arg%d=%s\n", i, app->argv[i]);
    fprintf(out, "preput_num=1\npreput_key_0=" ORTE_FOREIGN_LEGACY "\npreput_val_0=%s\n", legacy);
    struct orte_foreign_place place;
    int status = orte_foreign_place(spec, app, &place), count = 0;
    const char *hints[][2] = {
        {"wdir", place.directory}, {"hosts", place.hosts}, {"path", app->path}};
    for (size_t i = 0; i < OPAL_COUNT_OF(hints); i++)
        if (hints[i][1] && *hints[i][1])
            memmove(hints[count++], hints[i], sizeof *hints);
    fprintf(out, "info_num=%d\n", count);
    for (int i = 0; i < count; i++)
        fprintf(out, "info_key_%d=%s\ninfo_val_%d=%s\n", i, hints[i][0], i, hints[i][1]);
    fputs("endcmd\n", out);
    free(place.directory);
    free(place.hosts);
    return status;
}

static int spawn(struct orte_job_spec *spec, const char *parent_port, struct opal_jobid *job,
                 uint32_t *size)
{
    char *plain = orte_foreign_bequeath(spec, parent_port, job, size), *request = NULL;
    char *legacy = plain ? orte_pmi1_escape(plain, strlen(plain)) : NULL;
    size_t length;
    FILE *out = legacy ? open_memstream(&request, &length) : NULL;
    int status = out ? OPAL_OK : opal_fail_memory();
    for (uint32_t i = 0; i < spec->app_count && !status; i++)
        status = write_program(out, spec, i, legacy);
    if (out)
        status = opal_memstream_close(out, &request, status);
    if (!status)
        status = link_ask(NULL, "%s", request);
    free(request);
    free(legacy);
    free(plain);
    return status;
}

static int ask_names(struct orte_pmi1_message *reply, const char *command, const char *name,
                     const char *value)
{
    char *service = orte_pmi1_escape(name, strlen(name));
    char *port = orte_pmi1_escape(value, value ? strlen(value) : 0);
    int status = service && port ? link_ask(reply, "cmd=%s_name service=%s%s%s\n", command, service,
                                            value ? " port=" : "", port)
                                 : opal_fail_memory();
    free(service);
    free(port);
    return status ? opal_fail(status, "cannot %s the name \"%s\": %s", command, name,
                              opal_error_text())
                  : OPAL_OK;
}

static int publish(const char *name, const char *value)
{
    int status = ask_names(NULL, "publish", name, value);
    return status == OPAL_ERR_NOT_FOUND ? OPAL_ERR_EXISTS : status;
}

static int lookup(const char *name, char **value)
{
    struct orte_pmi1_message reply;
    int status = ask_names(&reply, "lookup", name, NULL);
    return status ? status : extract(&reply, "port", value, &(size_t){0});
}

static int unpublish(const char *name)
{
    return ask_names(NULL, "unpublish", name, NULL);
}

/* Above ess/pmix: an open PMI_FD is the innermost launcher's, but PMIX_NAMESPACE may be anyone's.
 */
const struct orte_ess_component mca_ess_pmi_component = {
    .base = {.abi = OPAL_MCA_ABI,
             .version = ORTE_ESS_VERSION,
             .name = "pmi",
             .priority = 60,
             .help = "Under a PMI-1 launcher: Hydra, or srun --mpi=pmi2",
             .triggers = "PMI_FD,PMI_PORT"},
    .init = init,
    .finalize = finalize,
    .mark = mark,
    .node_of = orte_foreign_node_of,
    .abort = abort_job,
    .spawn = spawn,
    .publish = publish,
    .lookup = lookup,
    .unpublish = unpublish,
};
