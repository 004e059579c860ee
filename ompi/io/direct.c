/* SPDX-License-Identifier: BSD-3-Clause */
/* Access by a rank's own system calls.
 *
 * A write touches exactly its own bytes: there is no read-modify-write that could undo a
 * neighbour's data, and so no need for locks outside atomic mode. Where one kernel's page cache is
 * all that stands before the file, many short runs are stored through a mapping. A read may fetch
 * the holes between its runs.
 */
#include "ompi/io/access.h"

#include "ompi/io/mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    RUNS = 64, /* that are listed at a time */
    LONGEST_MAPPING = 32 << 20,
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
    int64_t start; /* in the view's stream */
    bool write;
    char *stage; /* STAGE_BYTES, if the data has gaps or a read has holes */
};

/* The next bytes of the stream, whose runs ascend and lie close together. */
struct stretch {
    int64_t at, stop;   /* in the stream */
    int64_t start, end; /* in the file */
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

static int read_stretch(const struct job *job, struct stretch stretch)
{
    const struct ompi_view *view = &job->file->view;
    size_t wanted = (size_t)(stretch.end - stretch.start), size = wanted;
    int status = ompi_file_read(job->file, job->stage, &size, stretch.start);
    if (status)
        return status;
    if (size < wanted) {
        stretch.stop =
            ompi_view_search(view, stretch.at, stretch.stop, stretch.start + (int64_t)size);
        job->data->size = (size_t)(stretch.stop - job->start);
    }
    struct ompi_cursor image =
        ompi_view_cursor(view, stretch.at, stretch.stop, job->stage, stretch.start);
    ompi_cursor_copy(job->data, &image, ompi_cursor_left(&image));
    return OPAL_OK;
}

/* Returns false, having written nothing, if the file cannot be mapped. */
static bool store_stretch(const struct job *job, struct stretch stretch)
{
    struct ompi_mapping mapping;
    if (!ompi_mapping_open(&mapping, job->file, stretch.start, stretch.end))
        return false;
    struct ompi_cursor image =
        ompi_view_cursor(&job->file->view, stretch.at, stretch.stop, mapping.bytes, stretch.start);
    ompi_mapping_store(&image, job->data);
    ompi_mapping_close(&mapping);
    return true;
}

/* Take in as much more of the stream as is about as dense, without listing its runs. */
static struct stretch widen(const struct job *job, struct stretch sample)
{
    const struct ompi_view *view = &job->file->view;
    int64_t limit = job->start + (int64_t)job->data->size, span = sample.end - sample.start;
    for (int64_t reach = job->write ? LONGEST_MAPPING : STAGE_BYTES; reach > span; reach /= 4) {
        struct stretch wide = sample;
        wide.stop = limit = ompi_view_search(view, sample.stop, limit, sample.start + reach);
        wide.end = ompi_view_locate(view, wide.stop - 1) + 1;
        if (2 * (wide.stop - wide.at) * span >= (sample.stop - sample.at) * (wide.end - wide.start))
            return wide;
    }
    return sample;
}

static struct stretch stretch_of(const struct job *job, const struct ompi_run *runs, size_t count)
{
    int64_t at = job->start + (int64_t)job->data->offset;
    struct stretch stretch = {at, at, runs[0].offset, end_of(runs[count - 1])};
    for (size_t i = 0; i < count; i++)
        stretch.stop += (int64_t)runs[i].size;
    return count == RUNS && job->file->view.ascending ? widen(job, stretch) : stretch;
}

/* Whether the run is worth moving in one go with those from the first up to it. */
static bool is_neighbour(const struct job *job, const struct ompi_run *first,
                         const struct ompi_run *run)
{
    const struct ompi_run *previous = run - 1;
    if (job->write)
        return run->size <= LONGEST_MAPPING / RUNS && run->offset > previous->offset &&
               ompi_mapping_suits(job->file, previous->size,
                                  (uint64_t)(run->offset - previous->offset));
    return (uint64_t)(run->offset - end_of(*previous)) <= LARGEST_HOLE &&
           end_of(*run) - first->offset <= STAGE_BYTES;
}

/* If the neighbours are a whole list, this may move more than them. */
static int move_neighbours(const struct job *job, const struct ompi_run *runs, size_t count)
{
    if (!job->write)
        return count > 1 ? read_stretch(job, stretch_of(job, runs, count)) : read_run(job, *runs);
    if (count >= OMPI_FEWEST_MAPPED_RUNS && store_stretch(job, stretch_of(job, runs, count)))
        return OPAL_OK;
    int status = OPAL_OK;
    for (size_t i = 0; !status && i < count; i++)
        status = write_run(job, runs[i]);
    return status;
}

static int move_some(const struct job *job)
{
    struct ompi_run runs[RUNS];
    int64_t at = job->start + (int64_t)job->data->offset;
    size_t count =
        ompi_view_runs(&job->file->view, &at, job->start + (int64_t)job->data->size, runs, RUNS);
    int status = OPAL_OK;
    for (size_t i = 0, next; !status && i < count && ompi_cursor_left(job->data); i = next) {
        for (next = i + 1; next < count && is_neighbour(job, &runs[i], &runs[next]);)
            next++;
        status = move_neighbours(job, &runs[i], next - i);
    }
    return status;
}

static int move_all(struct ompi_access *access)
{
    struct job job = {access->call.file, &access->data, access->start,
                      access->call.direction == OMPI_WRITE};
    bool staged = job.data->type || (!job.write && !job.file->view.layout->dense);
    if (staged && !(job.stage = malloc(STAGE_BYTES)))
        return opal_fail_memory();
    int status = OPAL_OK;
    while (!status && ompi_cursor_left(job.data))
        status = move_some(&job);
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
        return move_all(access);

    struct flock range = {0}; /* which is the whole file */
    if (view->ascending) {
        int64_t last = access->start + (int64_t)access->data.size - 1;
        range.l_start = ompi_view_locate(view, access->start);
        range.l_len = ompi_view_locate(view, last) + 1 - range.l_start;
    }
    int status = set_lock(file, &range, access->call.direction == OMPI_WRITE ? F_WRLCK : F_RDLCK);
    if (status)
        return status;
    status = move_all(access);
    int unlocked = set_lock(file, &range, F_UNLCK);
    return status ? status : unlocked;
}
