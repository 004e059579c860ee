/* SPDX-License-Identifier: BSD-3-Clause */
/* Finding the user's HNPs, by the contact files in their session directories. */
#include "opal/util/text.h"
#include "orte/runtime/session.h"
#include "orte/util/comm/client.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define FILE_PREFIX "file:"

enum { URI_LIMIT = 4096, COMMAND_LIMIT = 200 };

/* As ps shows it, or "". */
static void read_command(pid_t pid, char command[COMMAND_LIMIT])
{
    char path[32];

    snprintf(path, sizeof path, "/proc/%d/cmdline", pid);
    FILE *file = fopen(path, "re");
    size_t size = file ? fread(command, 1, COMMAND_LIMIT, file) : 0;
    for (size_t i = 0; i < size; i++)
        if (iscntrl((unsigned char)command[i]))
            command[i] = ' ';
    command[size > 0 ? size - 1 : 0] = '\0';
    if (file)
        fclose(file);
}

static void add_hnp(const char *directory, bool alive, void *list)
{
    char path[PATH_MAX], number[16], uri[URI_LIMIT], command[COMMAND_LIMIT];
    long pid;

    snprintf(path, sizeof path, "%s/" ORTE_CONTACT_FILE, directory);
    FILE *file = alive ? fopen(path, "re") : NULL;
    if (!file)
        return;
    if (fgets(number, sizeof number, file) && fgets(uri, sizeof uri, file) && strchr(uri, '\n') &&
        opal_parse_int(opal_trim(number), 1, INT32_MAX, &pid) == OPAL_OK) {
        read_command((pid_t)pid, command);
        orte_util_hnp_codec(list,
                            &(struct orte_util_hnp_info){(pid_t)pid, opal_trim(uri), command});
    }
    fclose(file);
}

static int by_pid(const void *a, const void *b)
{
    const struct orte_util_hnp_info *left = a, *right = b;
    return left->pid - right->pid;
}

int orte_util_comm_find_hnps(struct orte_util_hnp_info **hnps, uint32_t *count)
{
    struct opal_dss *found = opal_dss_create();

    int status = orte_session_sweep(add_hnp, found);
    if (status) {
        opal_dss_destroy(found);
        return status;
    }
    opal_dss_rewind(found);
    status = orte_util_unpack_list(found, orte_util_hnp_codec, sizeof **hnps, (void **)hnps, count);
    if (status == OPAL_OK)
        qsort(*hnps, *count, sizeof **hnps, by_pid);
    return status;
}

static int list_candidates(int status, const struct orte_util_hnp_info *hnps, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        opal_error_set("%s\n  --pid %-7d %.70s", opal_error_text(), hnps[i].pid, hnps[i].command);
    return status;
}

static int pick(const struct orte_util_hnp_info *hnps, uint32_t count, pid_t pid, char **uri)
{
    if (!pid && count == 0)
        return opal_fail(OPAL_ERR_NOT_FOUND, "you have no mpirun or orte-dvm running on this node");
    if (!pid && count > 1)
        return list_candidates(
            opal_fail(OPAL_ERR_BAD_INPUT, "%u launchers are running; choose one:", count), hnps,
            count);
    for (uint32_t i = 0; i < count; i++)
        if (!pid || hnps[i].pid == pid)
            return (*uri = strdup(hnps[i].uri)) ? OPAL_OK : opal_fail_memory();
    return list_candidates(opal_fail(OPAL_ERR_NOT_FOUND,
                                     "process %d is not an mpirun or orte-dvm of yours%s", pid,
                                     count > 0 ? "; these are:" : ""),
                           hnps, count);
}

/* The last line wins, so that a contact file serves too. */
static int keep_line(char *line, void *arg)
{
    char **kept = arg;

    free(*kept);
    return (*kept = strdup(line)) ? OPAL_OK : opal_fail_memory();
}

static int read_uri(const char *path, char **uri)
{
    int status = opal_read_lines(path, keep_line, uri);

    if (status == OPAL_OK && !*uri)
        return opal_fail(OPAL_ERR_BAD_INPUT, "%s holds no URI", path);
    return status;
}

int orte_util_choose_hnp(const char *uri, pid_t pid, char **chosen)
{
    struct orte_util_hnp_info *hnps;
    uint32_t count;

    *chosen = NULL;
    if (uri && pid)
        return opal_fail(OPAL_ERR_BAD_INPUT, "name the HNP by URI or by pid, not by both");
    if (uri && strncmp(uri, FILE_PREFIX, strlen(FILE_PREFIX)) == 0)
        return read_uri(uri + strlen(FILE_PREFIX), chosen);
    if (uri)
        return (*chosen = strdup(uri)) ? OPAL_OK : opal_fail_memory();
    int status = orte_util_comm_find_hnps(&hnps, &count);
    if (status)
        return status;
    status = pick(hnps, count, pid, chosen);
    orte_util_comm_free(hnps);
    return status;
}
