/* SPDX-License-Identifier: BSD-3-Clause */
/* Access by a rank's own system calls.
 *
 * A write touches exactly its own bytes: there is no read-modify-write that could undo a
 * neighbour's data, and so no need for locks outside atomic mode. Where one kernel's page cache is
 * all that stands before the file, many short runs are stored through a mapping. A read may fetch
 * the holes between its runs.
 */
#include "ompi/io/access.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    RUNS = 1024,
    FEWEST_MAPPED_RUNS = 16,
    WIDEST_MAPPED_STRIDE = 2 << 10, /* on average */
    STAGE_BYTES = 256 << 10,
    LARGEST_HOLE = 8 << 10, /* that is cheaper to read than to skip with another call */
};

int ompi_file_write(const struct ompi_file *file, const char *bytes, size_t size, int64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t moved = pwrite(file->fd, bytes + done, size - done, offset + (int64_t)done);
        if (moved == 0)
            errno = ENOSPC;
        if (moved <= 0 && errno != EINTR)
            return ompi_file_fail("write", file->name);
        done += (size_t)OPAL_MAX(moved, 0);
    }
    return OPAL_OK;
}

int ompi_file_read(const struct ompi_file *file, char *bytes, size_t *size, int64_t offset)
{
    for (size_t done = 0; done < *size;) {
        ssize_t moved = pread(file->fd, bytes + done, *size - done, offset + (int64_t)done);
        if (moved == 0)
            *size = done;
        if (moved < 0 && errno != EINTR)
            return ompi_file_fail("read", file->name);
        done += (size_t)OPAL_MAX(moved, 0);
    }
    return OPAL_OK;
}

struct job {
    const struct ompi_file *file;
    struct ompi_cursor *data;
    char *stage; /* STAGE_BYTES, unless data and view are both in one piece */
};

static int write_run(const struct job *job, struct ompi_run run)
{
    struct ompi_cursor *data = job->data;
    if (!data->type) {
        data->offset += run.size;
        return ompi_file_write(job->file, ompi_cursor_run(data) - run.size, run.size, run.offset);
    }
    int status = OPAL_OK;
    for (size_t done = 0, size; !status && done < run.size; done += size) {
        size = OPAL_MIN(run.size - done, STAGE_BYTES);
        ompi_cursor_pack(data, job->stage, size);
        status = ompi_file_write(job->file, job->stage, size, run.offset + (int64_t)done);
    }
    return status;
}

/* Both reads end the data where the file ends. */
static int read_run(const struct job *job, struct ompi_run run)
{
    struct ompi_cursor *data = job->data;
    for (size_t done = 0, size; done < run.size; done += size) {
        size_t wanted = size = data->type ? OPAL_MIN(run.size - done, STAGE_BYTES) : run.size;
        int status = ompi_file_read(job->file, data->type ? job->stage : ompi_cursor_run(data),
                                    &size, run.offset + (int64_t)done);
        if (status)
            return status;
        if (data->type)
            ompi_cursor_unpack(data, job->stage, size);
        else
            data->offset += size;
        if (size < wanted) {
            data->size = data->offset;
            break;
        }
    }
    return OPAL_OK;
}

static int64_t end_of(struct ompi_run run)
{
    return run.offset + (int64_t)run.size;
}

static int read_together(const struct job *job, const struct ompi_run *runs, size_t count)
{
    size_t span = (size_t)(end_of(runs[count - 1]) - runs[0].offset);
    int status = ompi_file_read(job->file, job->stage, &span, runs[0].offset);
    for (size_t i = 0; !status && i < count && ompi_cursor_left(job->data); i++) {
        size_t at = OPAL_MIN((size_t)(runs[i].offset - runs[0].offset), span);
        ompi_cursor_unpack(job->data, job->stage + at, OPAL_MIN(runs[i].size, span - at));
        if (runs[i].size > span - at)
            job->data->size = job->data->offset;
    }
    return status;
}

/* Returns false, having written nothing, if the pages cannot be had. Populating them now makes a
 * full disk an error, which the caller then meets, and not SIGBUS.
 */
static bool store_together(const struct job *job, const struct ompi_run *runs, size_t count)
{
    int64_t start = runs[0].offset - runs[0].offset % sysconf(_SC_PAGESIZE);
    size_t span = (size_t)(end_of(runs[count - 1]) - start);
    char *pages = mmap(NULL, span, PROT_READ | PROT_WRITE, MAP_SHARED, job->file->fd, start);
    if (pages == MAP_FAILED)
        return false;
    bool ready = !madvise(pages, span, MADV_POPULATE_WRITE);
    for (size_t i = 0; ready && i < count; i++)
        ompi_cursor_pack(job->data, pages + (runs[i].offset - start), runs[i].size);
    munmap(pages, span);
    return ready;
}

static int write_together(const struct job *job, const struct ompi_run *runs, size_t count)
{
    int64_t span = end_of(runs[count - 1]) - runs[0].offset;
    int status = OPAL_OK;
    if (job->file->local && count >= FEWEST_MAPPED_RUNS &&
        span / (int64_t)count <= WIDEST_MAPPED_STRIDE) {
        /* A mapping cannot make the file longer, so the last run goes ahead. */
        struct ompi_cursor last = *job->data;
        for (size_t i = 0; i + 1 < count; i++)
            last.offset += runs[i].size;
        status = write_run(&(struct job){job->file, &last, job->stage}, runs[count - 1]);
        if (status || store_together(job, runs, count))
            return status;
    }
    for (size_t i = 0; !status && i < count; i++)
        status = write_run(job, runs[i]);
    return status;
}

/* How many of the runs are worth moving in one go. */
static size_t count_neighbours(const struct ompi_run *runs, size_t count)
{
    size_t near = 1;
    while (near < count && (uint64_t)(runs[near].offset - end_of(runs[near - 1])) <= LARGEST_HOLE &&
           end_of(runs[near]) - runs[0].offset <= STAGE_BYTES)
        near++;
    return near;
}

static int move_runs(const struct job *job, bool write, const struct ompi_run *runs, size_t count)
{
    int status = OPAL_OK;
    for (size_t i = 0, step; !status && i < count && ompi_cursor_left(job->data); i += step) {
        step = count_neighbours(&runs[i], count - i);
        if (write)
            status = write_together(job, &runs[i], step);
        else
            status = step > 1 ? read_together(job, &runs[i], step) : read_run(job, runs[i]);
    }
    return status;
}

static int move_all(struct ompi_access *access, const struct ompi_view *view)
{
    struct job job = {access->call.file, &access->data};
    if ((job.data->type || !view->layout->dense) && !(job.stage = malloc(STAGE_BYTES)))
        return opal_fail_memory();
    struct ompi_run runs[RUNS];
    int64_t at = access->start, end = at + (int64_t)job.data->size;
    int status = OPAL_OK;
    while (!status && ompi_cursor_left(job.data))
        status = move_runs(&job, access->call.direction == OMPI_WRITE, runs,
                           ompi_view_runs(view, &at, end, runs, RUNS));
    free(job.stage);
    return status;
}

static int set_lock(const struct ompi_file *file, struct flock *range, short type)
{
    range->l_type = type;
    while (fcntl(file->fd, F_OFD_SETLKW, range))
        if (errno != EINTR)
            return ompi_file_fail("lock, as atomic mode needs,", file->name);
    return OPAL_OK;
}

int ompi_access_directly(struct ompi_access *access)
{
    const struct ompi_file *file = access->call.file;
    const struct ompi_view *view = &file->view;
    if (!access->data.size)
        return OPAL_OK;
    if (!file->atomic)
        return move_all(access, view);

    struct flock range = {0}; /* which is the whole file */
    if (view->ascending) {
        int64_t last = access->start + (int64_t)access->data.size - 1;
        range.l_start = ompi_view_locate(view, access->start);
        range.l_len = ompi_view_locate(view, last) + 1 - range.l_start;
    }
    int status = set_lock(file, &range, access->call.direction == OMPI_WRITE ? F_WRLCK : F_RDLCK);
    if (status)
        return status;
    status = move_all(access, view);
    int unlocked = set_lock(file, &range, F_UNLCK);
    return status ? status : unlocked;
}
