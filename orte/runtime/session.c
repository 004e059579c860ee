/* SPDX-License-Identifier: BSD-3-Clause */
#include "orte/runtime/session.h"

#include "orte/runtime/protocol.h"
#include "orte/runtime/settings.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define OPEN_DIRECTORY (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

int orte_session_top(char **path)
{
    int status = orte_settings_load();
    if (status)
        return status;
    const char *base = *orte_settings.tmpdir ? orte_settings.tmpdir : getenv("TMPDIR");
    char host[65];
    snprintf(host, sizeof host, "%s", orte_host_name());
    for (char *slash; (slash = strchr(host, '/'));)
        *slash = '_';
    if (asprintf(path, "%s/starling.%s.%u", base && *base ? base : "/tmp", host, geteuid()) >= 0)
        return OPAL_OK;
    *path = NULL;
    return opal_fail_memory();
}

static int open_top(const char *path, int *fd)
{
    struct stat about;
    if ((*fd = open(path, OPEN_DIRECTORY)) < 0) {
        opal_error_set_errno("cannot open the session directory %s", path);
        return errno == ENOENT ? OPAL_ERR_NOT_FOUND : OPAL_ERR_SYSTEM;
    }
    if (!fstat(*fd, &about) && about.st_uid == geteuid() && !(about.st_mode & 077))
        return OPAL_OK;
    close(*fd);
    return opal_fail(OPAL_ERR_DENIED, "the session directory %s is not private to this user", path);
}

/* OPAL_ERR_NOT_FOUND if another process removed one of the two directories meanwhile. */
static int try_to_hold(struct orte_session *session)
{
    if (mkdir(session->top, 0700) && errno != EEXIST)
        return opal_fail_errno("cannot make the session directory %s", session->top);
    int top;
    int status = open_top(session->top, &top);
    if (status)
        return status;
    const char *name = strrchr(session->job, '/') + 1;
    struct stat about;
    session->fd = -1;
    if ((mkdirat(top, name, 0700) && errno != EEXIST) ||
        (session->fd = openat(top, name, OPEN_DIRECTORY)) < 0 || flock(session->fd, LOCK_SH) ||
        fstat(session->fd, &about)) {
        opal_error_set_errno("cannot make the session directory %s", session->job);
        status = errno == ENOENT || errno == EINTR ? OPAL_ERR_NOT_FOUND : OPAL_ERR_SYSTEM;
    } else if (!about.st_nlink) {
        status = opal_fail(OPAL_ERR_NOT_FOUND, "%s keeps being removed", session->job);
    }
    if (status && session->fd >= 0)
        close(session->fd);
    close(top);
    return status;
}

static void free_paths(struct orte_session *session)
{
    free(session->top);
    free(session->job);
    *session = (struct orte_session){0};
}

int orte_session_open(struct orte_session *session, struct opal_jobid job)
{
    *session = (struct orte_session){0};
    int status = orte_session_top(&session->top);
    if (!status &&
        asprintf(&session->job, "%s/%016" PRIx64 ".%u", session->top, job.family, job.local) < 0) {
        session->job = NULL;
        status = opal_fail_memory();
    }
    for (int tries = 0; session->job && tries < 100; tries++)
        if ((status = try_to_hold(session)) != OPAL_ERR_NOT_FOUND)
            break;
    if (status)
        free_paths(session);
    return status;
}

static int remove_entry(const char *path, const struct stat *about, int type, struct FTW *where)
{
    bool is_output = type == FTW_F && about->st_size && !strncmp(path + where->base, "output-", 7);
    if (!is_output)
        remove(path);
    return 0;
}

static bool remove_unless_held(const char *path, int fd)
{
    if (flock(fd, LOCK_EX | LOCK_NB))
        return false;
    struct stat about;
    if (!fstat(fd, &about) && about.st_nlink) /* else path is a newer directory, or none */
        nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    return true;
}

void orte_session_close(struct orte_session *session)
{
    if (!session->job)
        return;
    flock(session->fd, LOCK_UN);
    if (remove_unless_held(session->job, session->fd))
        rmdir(session->top);
    close(session->fd);
    free_paths(session);
}

static bool is_job_directory(const char *name)
{
    const char *job = name + strspn(name, "0123456789abcdef");
    return job == name + 16 && *job++ == '.' && *job && !job[strspn(job, "0123456789")];
}

static int sweep_job(const char *top, const char *name,
                     void (*visit)(const char *path, bool alive, void *arg), void *arg)
{
    char *path;
    if (asprintf(&path, "%s/%s", top, name) < 0)
        return opal_fail_memory();
    int status = OPAL_OK, fd = open(path, OPEN_DIRECTORY);
    if (fd >= 0) {
        bool alive = !remove_unless_held(path, fd);
        close(fd);
        if (visit)
            visit(path, alive, arg);
    } else if (errno == EMFILE || errno == ENFILE) {
        status = opal_fail_errno("cannot open %s", path);
    }
    free(path);
    return status;
}

int orte_session_sweep(void (*visit)(const char *path, bool alive, void *arg), void *arg)
{
    char *top = NULL;
    int fd = -1, status = orte_session_top(&top);
    DIR *list = status || (status = open_top(top, &fd)) ? NULL : fdopendir(fd);
    if (!status && !list) {
        close(fd);
        status = opal_fail_memory();
    }
    for (const struct dirent *entry; !status && (entry = readdir(list));)
        if (is_job_directory(entry->d_name))
            status = sweep_job(top, entry->d_name, visit, arg);
    if (list) {
        closedir(list);
        rmdir(top);
    }
    free(top);
    return status == OPAL_ERR_NOT_FOUND ? OPAL_OK : status;
}
