/* SPDX-License-Identifier: BSD-3-Clause */
/* A sink that writes <directory>/<job>/rank.<N>/stdout and stderr. Files are open only while they
 * are written, so a job of any size needs one descriptor.
 */
#include "orte/mca/iof/hnp/hnp.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct directory {
    struct orte_iof_medium medium;
    struct opal_jobid job;
    uint32_t size;
    int digits;
    bool merged, created;
    struct orte_iof_style style;
    uint8_t *open_lines; /* for each rank, the streams that end in an unfinished line */
    char path[PATH_MAX - 64];
};

/* In a batch, this comes before each piece of a file. */
struct record {
    uint32_t rank;
    enum orte_iof_stream stream;
    size_t size;
};

static void encode(struct orte_iof_medium *medium, FILE *batch, const struct orte_iof_chunk *chunk,
                   struct timespec now)
{
    struct directory *directory = OPAL_CONTAINER_OF(medium, struct directory, medium);
    struct record record = {chunk->source.vpid, chunk->stream};
    unsigned bit = ORTE_IOF_BIT(chunk->stream);

    if (!opal_jobid_equal(chunk->source.job, directory->job) || record.rank >= directory->size)
        return;
    uint8_t *open = &directory->open_lines[record.rank];
    struct orte_iof_open_line line = {*open & bit, chunk->source, chunk->stream};
    long start = ftell(batch);
    fwrite(&record, sizeof record, 1, batch);
    orte_iof_format(batch, &line, &directory->style, chunk, now);
    *open = (uint8_t)(line.open ? *open | bit : *open & ~bit);

    long end = ftell(batch);
    record.size = (size_t)(end - start) - sizeof record;
    fseek(batch, start, SEEK_SET);
    fwrite(&record, sizeof record, 1, batch);
    fseek(batch, end, SEEK_SET);
}

static int make_parents(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST)
            return opal_fail_errno("cannot make the output directory %s", path);
        *slash = '/';
    }
    return OPAL_OK;
}

static int write_file(const struct directory *directory, struct record record, const char *bytes,
                      int mode)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%u/rank.%0*u/%s", directory->path, directory->job.local,
             OPAL_MIN(directory->digits, 10), record.rank, orte_iof_stream_name(record.stream));
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | mode, 0666);
    if (fd < 0 && errno == ENOENT) {
        int status = make_parents(path);
        if (status)
            return status;
        fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | mode, 0666);
    }
    if (fd < 0)
        return opal_fail_errno("cannot write %s", path);
    bool written = orte_iof_write_fully(fd, bytes, record.size);
    return close(fd) == 0 && written ? OPAL_OK : opal_fail_errno("cannot write %s", path);
}

static int create_files(const struct directory *directory)
{
    enum orte_iof_stream last = directory->merged ? ORTE_IOF_STDOUT : ORTE_IOF_STDERR;
    int status = OPAL_OK;

    for (uint32_t rank = 0; rank < directory->size && status == OPAL_OK; rank++)
        for (enum orte_iof_stream stream = ORTE_IOF_STDOUT; stream <= last && !status; stream++)
            status = write_file(directory, (struct record){rank, stream}, NULL, O_TRUNC);
    return status;
}

static int put(struct orte_iof_store *store, const char *bytes, size_t size)
{
    struct directory *directory = OPAL_CONTAINER_OF(store, struct directory, medium.store);
    int status = directory->created ? OPAL_OK : create_files(directory);
    struct record record;

    directory->created = true;
    for (size_t at = 0; at < size && status == OPAL_OK; at += sizeof record + record.size) {
        memcpy(&record, bytes + at, sizeof record);
        status = write_file(directory, record, bytes + at + sizeof record, O_APPEND);
    }
    return status;
}

static void destroy(struct orte_iof_store *store)
{
    struct directory *directory = OPAL_CONTAINER_OF(store, struct directory, medium.store);

    free(directory->open_lines);
    free(directory);
}

int orte_iof_hnp_pull_to_directory(const struct orte_iof_job *job, const char *path,
                                   struct orte_iof_sink **sink)
{
    struct orte_iof_pull pull = {job->setup.job, NULL,
                                 ORTE_IOF_BIT(ORTE_IOF_STDOUT) | ORTE_IOF_BIT(ORTE_IOF_STDERR)};
    struct directory *directory;

    if (strlen(path) >= sizeof directory->path)
        return opal_fail(OPAL_ERR_BAD_INPUT, "the name of the output directory is too long");
    if (!(directory = malloc(sizeof *directory)))
        return opal_fail_memory();
    *directory = (struct directory){
        .medium = {{put, destroy}, encode},
        .job = job->setup.job,
        .size = job->setup.size,
        .digits = snprintf(NULL, 0, "%u", job->setup.size),
        .merged = job->options.merge,
        .style = job->options.style,
        .open_lines = calloc(job->setup.size + 1ul, 1),
    };
    memcpy(directory->path, path, strlen(path) + 1);
    /* An XML document needs one root, which these files would lack. */
    if (directory->style.format == ORTE_IOF_XML)
        directory->style.format = ORTE_IOF_TEXT;
    if (directory->open_lines)
        return orte_iof_pull_to(&pull, &directory->medium, sink);
    destroy(&directory->medium.store);
    return opal_fail_memory();
}
