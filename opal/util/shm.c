/* SPDX-License-Identifier: BSD-3-Clause */
#include "opal/util/shm.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define LABEL_PREFIX "starling-"

/* Explain errno, with a status that tells a shortage from any other cause. */
static int fail(int otherwise, const char *action, size_t size)
{
    opal_error_set_errno("cannot %s %zu bytes of shared memory", action, size);
    if (errno == ENOMEM || errno == ENOSPC)
        return OPAL_ERR_NO_MEMORY;
    return errno == EMFILE || errno == ENFILE ? OPAL_ERR_NO_RESOURCE : otherwise;
}

static int map(struct opal_shm *shm, int fd, size_t size)
{
    void *base = mmap(NULL, OPAL_MAX(size, 1), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (base == MAP_FAILED)
        return fail(OPAL_ERR_SYSTEM, "map", size);
    shm->base = base;
    shm->size = size;
    return OPAL_OK;
}

/* Above the standard streams: with one of those closed, a printf would land in the segment. */
static int create_file(const char *label)
{
    char name[128];
    snprintf(name, sizeof name, LABEL_PREFIX "%s", label);
    int fd = memfd_create(name, MFD_CLOEXEC);
    if (fd < 0 || fd > STDERR_FILENO)
        return fd;
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(fd);
    return moved;
}

int opal_shm_create(struct opal_shm *shm, const char *label, size_t size)
{
    *shm = (struct opal_shm){0};
    struct rlimit limit; /* passing it would raise SIGXFSZ */
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur)
        return opal_fail(OPAL_ERR_NO_MEMORY,
                         "cannot make %zu bytes of shared memory: the file size limit (ulimit -f) "
                         "is %ju bytes",
                         size, (uintmax_t)limit.rlim_cur);
    int fd = create_file(label);
    if (fd < 0)
        return fail(OPAL_ERR_SYSTEM, "make", size);

    struct stat file;
    bool sized = fstat(fd, &file) == 0 && ftruncate(fd, (off_t)size) == 0;
    int status = sized ? map(shm, fd, size) : fail(OPAL_ERR_NO_MEMORY, "make", size);
    if (status) {
        close(fd);
        return status;
    }
    shm->address = (struct opal_shm_address){.inode = file.st_ino, .pid = getpid(), .fd = fd};
    shm->owned = true;
    return OPAL_OK;
}

static bool is_segment(const char *link, uint64_t inode, size_t size)
{
    static const char expected[] = "/memfd:" LABEL_PREFIX;
    char target[sizeof expected] = "";
    struct stat file;
    return readlink(link, target, sizeof target - 1) > 0 && strcmp(target, expected) == 0 &&
           stat(link, &file) == 0 && file.st_ino == inode && (size_t)file.st_size >= size;
}

/* The pid may be a stranger's by now, and opening a device or pipe has effects. So the file is
 * first pinned without being opened, and checked.
 */
static int open_segment(struct opal_shm_address address, size_t size, int *fd)
{
    char link[64];
    snprintf(link, sizeof link, "/proc/%d/fd/%d", address.pid, address.fd);
    int pin = open(link, O_PATH | O_CLOEXEC);
    if (pin < 0)
        return fail(OPAL_ERR_UNREACHABLE, "reach", size);

    int status = OPAL_OK;
    snprintf(link, sizeof link, "/proc/self/fd/%d", pin);
    if (!is_segment(link, address.inode, size))
        status = opal_fail(OPAL_ERR_UNREACHABLE,
                           "process %d has no such %zu bytes of shared memory", address.pid, size);
    else if ((*fd = open(link, O_RDWR | O_CLOEXEC)) < 0)
        status = fail(OPAL_ERR_UNREACHABLE, "open", size);
    close(pin);
    return status;
}

int opal_shm_attach(struct opal_shm *shm, struct opal_shm_address address, size_t size)
{
    *shm = (struct opal_shm){.address = address};
    int fd = -1;
    int status = open_segment(address, size, &fd);
    if (status)
        return status;
    status = map(shm, fd, size);
    close(fd);
    return status;
}

int opal_shm_reserve(const struct opal_shm *shm, size_t offset, size_t size)
{
    if (offset > shm->size || size > shm->size - offset)
        return opal_fail(OPAL_ERR_BAD_INPUT, "%zu bytes at %zu are outside the shared memory", size,
                         offset);
    if (size == 0)
        return OPAL_OK;
    int fd = shm->address.fd;
    int status = shm->owned ? OPAL_OK : open_segment(shm->address, shm->size, &fd);
    if (status)
        return status;
    if (TEMP_FAILURE_RETRY(fallocate(fd, 0, (off_t)offset, (off_t)size)) < 0)
        status = fail(OPAL_ERR_SYSTEM, "reserve", size);
    if (!shm->owned)
        close(fd);
    return status;
}

void opal_shm_release(struct opal_shm *shm)
{
    if (shm->base)
        munmap(shm->base, OPAL_MAX(shm->size, 1));
    if (shm->owned)
        close(shm->address.fd);
    *shm = (struct opal_shm){0};
}
