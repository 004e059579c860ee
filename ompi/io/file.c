/* SPDX-License-Identifier: BSD-3-Clause */
#include "ompi/io/file.h"

#include "ompi/communicator/locality.h"
#include "ompi/instance/instance.h"
#include "ompi/mca/coll/coll.h"
#include "ompi/runtime/rte.h"
#include "opal/util/text.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
    DEFAULT_DOMAIN = 1 << 20,
    SMALLEST_DOMAIN = 64,
    LARGEST_DOMAIN = 1 << 30,
    AGGREGATORS_PER_NODE = 8,
    /* This many can each read the whole span from the page cache faster than they share it. */
    FEW_RANKS = 4,
};

static struct ompi_errors null_errors;

struct ompi_errors *ompi_file_errors(const struct ompi_file *file)
{
    if (!null_errors.kind)
        ompi_errors_init(&null_errors, OMPI_KIND_FILE, MPI_FILE_NULL,
                         ompi_errhandler_from(MPI_ERRORS_RETURN));
    return file ? &file->comm->errors : &null_errors;
}

void ompi_io_close(void)
{
    ompi_errors_clear(&null_errors);
    null_errors = (struct ompi_errors){0};
    ompi_datarep_forget_all();
    ompi_shared_pointer_drop_spare();
}

int ompi_file_fail(const char *action, const char *name)
{
    static const struct {
        int number, error_class;
    } classes[] = {
        {ENOENT, MPI_ERR_NO_SUCH_FILE},   {EEXIST, MPI_ERR_FILE_EXISTS},
        {EACCES, MPI_ERR_ACCESS},         {EPERM, MPI_ERR_ACCESS},
        {EROFS, MPI_ERR_READ_ONLY},       {ENOSPC, MPI_ERR_NO_SPACE},
        {EFBIG, MPI_ERR_NO_SPACE},        {EDQUOT, MPI_ERR_QUOTA},
        {ENAMETOOLONG, MPI_ERR_BAD_FILE}, {ENOTDIR, MPI_ERR_BAD_FILE},
        {EISDIR, MPI_ERR_BAD_FILE},       {ELOOP, MPI_ERR_BAD_FILE},
        {ETXTBSY, MPI_ERR_FILE_IN_USE},   {EBUSY, MPI_ERR_FILE_IN_USE},
    };
    opal_error_set_errno("cannot %s %s", action, name);
    for (size_t i = 0; i < OPAL_COUNT_OF(classes); i++)
        if (classes[i].number == errno)
            return classes[i].error_class;
    return MPI_ERR_IO;
}

int ompi_file_agree(struct ompi_comm *comm, int status)
{
    struct {
        int status;
        char text[MPI_MAX_ERROR_STRING];
    } fault = {status};
    if (status)
        snprintf(fault.text, sizeof fault.text, "%s", opal_error_text());
    int first = status ? comm->rank : comm->size;
    int lost = ompi_allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, comm, OMPI_BLOCKING);
    if (!lost && first < comm->size)
        lost = ompi_bcast(&fault, sizeof fault, MPI_BYTE, first, comm, OMPI_BLOCKING);
    if (lost || !fault.status)
        return lost;
    return first == comm->rank ? opal_fail(status, "%s", fault.text)
                               : opal_fail(fault.status, "at rank %d: %s", first, fault.text);
}

/* Collective. */
static int check_same(struct ompi_comm *comm, const char *parameter, int64_t value)
{
    int64_t most[2] = {value, ~value};
    int status = ompi_allreduce(MPI_IN_PLACE, most, 2, MPI_INT64_T, MPI_MAX, comm, OMPI_BLOCKING);
    if (status || most[0] == ~most[1])
        return status;
    return opal_fail(MPI_ERR_NOT_SAME, "%s differs between the ranks, from %lld to %lld", parameter,
                     (long long)~most[1], (long long)most[0]);
}

int ompi_file_check_mode(const struct ompi_file *file, bool write)
{
    if (write && file->mode & MPI_MODE_RDONLY)
        return opal_fail(MPI_ERR_READ_ONLY, "%s is open only for reading", file->name);
    if (!write && file->mode & MPI_MODE_WRONLY)
        return opal_fail(MPI_ERR_ACCESS, "%s is open only for writing", file->name);
    return OPAL_OK;
}

int ompi_file_check_seekable(const struct ompi_file *file)
{
    if (file->mode & MPI_MODE_SEQUENTIAL)
        return opal_fail(MPI_ERR_UNSUPPORTED_OPERATION, "%s is open with MPI_MODE_SEQUENTIAL",
                         file->name);
    return OPAL_OK;
}

int ompi_scratch_reserve(struct ompi_scratch *scratch, size_t size)
{
    if (size <= scratch->size)
        return OPAL_OK;
    free(scratch->bytes);
    scratch->bytes = malloc(size);
    scratch->size = scratch->bytes ? size : 0;
    return scratch->bytes ? OPAL_OK : opal_fail_memory();
}

/* Other libraries take the kind of file system from a prefix. Here all are reached through POSIX.
 */
static const char *path_of(const char *name)
{
    static const char *const prefixes[] = {"ufs:", "nfs:", "lustre:", "gpfs:", "xfs:", "panfs:"};
    for (size_t i = 0; i < OPAL_COUNT_OF(prefixes); i++)
        if (!strncmp(name, prefixes[i], strlen(prefixes[i])))
            return name + strlen(prefixes[i]);
    return name;
}

static int check_amode(int mode)
{
    int access = mode & (MPI_MODE_RDONLY | MPI_MODE_WRONLY | MPI_MODE_RDWR);
    if (!access || access & (access - 1))
        return opal_fail(MPI_ERR_AMODE, "amode needs exactly one of MPI_MODE_RDONLY, "
                                        "MPI_MODE_WRONLY and MPI_MODE_RDWR");
    if (access == MPI_MODE_RDONLY && mode & (MPI_MODE_CREATE | MPI_MODE_EXCL))
        return opal_fail(MPI_ERR_AMODE, "amode cannot create a file with MPI_MODE_RDONLY");
    if (access == MPI_MODE_RDWR && mode & MPI_MODE_SEQUENTIAL)
        return opal_fail(MPI_ERR_AMODE, "amode has both MPI_MODE_RDWR and MPI_MODE_SEQUENTIAL");
    return OPAL_OK;
}

static bool is_local(const struct statfs *about)
{
    static const unsigned long kinds[] = {EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
                                          TMPFS_MAGIC, OVERLAYFS_SUPER_MAGIC};
    for (size_t i = 0; i < OPAL_COUNT_OF(kinds); i++)
        if ((unsigned long)about->f_type == kinds[i])
            return true;
    return false;
}

/* The cache of an NFS client widens a write to whole pages, and so would undo what another node has
 * written there. Direct access to NFS is exact, at any alignment.
 */
static int adapt_to_file_system(struct ompi_file *file)
{
    struct statfs about;
    if (fstatfs(file->fd, &about))
        return ompi_file_fail("find the file system of", file->name);
    file->local = is_local(&about);
    if (about.f_type != NFS_SUPER_MAGIC || file->mode & MPI_MODE_RDONLY ||
        (ompi_rte.node_count == 1 && ompi_comm_is_on_this_node(file->comm)))
        return OPAL_OK;
    if (fcntl(file->fd, F_SETFL, O_DIRECT))
        return ompi_file_fail("bypass the NFS cache for", file->name);
    return OPAL_OK;
}

/* The program may change its directory before it closes the file. */
static int keep_absolute_path(struct ompi_file *file, const char *path)
{
    char *directory = *path == '/' ? strdup("") : get_current_dir_name();
    int length = directory ? asprintf(&file->doomed_path, "%s/%s", directory, path) : -1;
    free(directory);
    if (length >= 0)
        return OPAL_OK;
    file->doomed_path = NULL;
    return ompi_file_fail("find the directory of", file->name);
}

static int open_descriptor(struct ompi_file *file, bool first)
{
    int mode = file->mode;
    int flags = O_CLOEXEC;
    if (first && mode & MPI_MODE_CREATE)
        flags |= mode & MPI_MODE_EXCL ? O_CREAT | O_EXCL : O_CREAT;
    struct stat about;
    const char *path = path_of(file->name);
    /* Writing through a mapping needs the right to read too, but can be done without. */
    file->fd = open(path, flags | (mode & MPI_MODE_RDONLY ? O_RDONLY : O_RDWR), 0666);
    if (file->fd < 0 && errno == EACCES && mode & MPI_MODE_WRONLY)
        file->fd = open(path, flags | O_WRONLY, 0666);
    if (file->fd < 0 || fstat(file->fd, &about))
        return ompi_file_fail("open", file->name);
    if (S_ISDIR(about.st_mode))
        return opal_fail(MPI_ERR_BAD_FILE, "%s is a directory", file->name);
    int status = S_ISREG(about.st_mode) ? adapt_to_file_system(file) : OPAL_OK;
    if (status)
        return status;
    file->position = mode & MPI_MODE_APPEND ? about.st_size : 0;
    return first && mode & MPI_MODE_DELETE_ON_CLOSE ? keep_absolute_path(file, path) : OPAL_OK;
}

static void file_destroy(struct ompi_file *file)
{
    ompi_shared_pointer_close(&file->shared);
    ompi_view_clear(&file->view);
    if (file->fd >= 0)
        close(file->fd);
    ompi_comm_release(file->exchange);
    ompi_comm_release(file->comm);
    ompi_object_retire(&file->object);
    free(file->image.bytes);
    free(file->staging.bytes);
    free(file->doomed_path);
    free(file->name);
    free(file);
}

static int file_create(struct ompi_comm *comm, const char *name, int mode, struct ompi_file **made)
{
    struct ompi_file *file = *made = malloc(sizeof *file);
    if (!file)
        return opal_fail_memory();
    *file = (struct ompi_file){
        .object = {OMPI_KIND_FILE},
        .name = strdup(name),
        .fd = -1,
        .mode = mode,
        .view = OMPI_VIEW_OF_BYTES,
        .domain_size = DEFAULT_DOMAIN,
        .aggregators =
            (int)OPAL_MIN((uint32_t)comm->size, ompi_rte.node_count * AGGREGATORS_PER_NODE),
        .aggregating = true,
        .exchanges = STAILQ_HEAD_INITIALIZER(file->exchanges),
    };
    int status = ompi_comm_clone(comm, &file->comm);
    if (status || (status = ompi_comm_clone(file->comm, &file->exchange)))
        return status;
    ompi_errors_clear(&file->comm->errors);
    ompi_errors_init(&file->comm->errors, OMPI_KIND_FILE, file, ompi_file_errors(NULL)->handler);
    return file->name ? check_amode(mode) : opal_fail_memory();
}

int ompi_file_review_views(struct ompi_file *file)
{
    int all[] = {file->local, file->view.layout->dense};
    int status = ompi_allreduce(MPI_IN_PLACE, all, 2, MPI_INT, MPI_MIN, file->comm, OMPI_BLOCKING);
    bool local = all[0], dense = all[1];
    file->few_and_local = local && file->comm->size <= FEW_RANKS;
    file->reads_alone = file->few_and_local || (local && dense);
    file->writes_alone = file->few_and_local && dense;
    return status;
}

/* Rank 0 opens first, as it may create the file. */
int ompi_file_open(struct ompi_comm *comm, const char *name, int mode,
                   const struct ompi_info *hints, struct ompi_file **opened)
{
    struct ompi_file *file = NULL;
    int status = check_same(comm, "amode", mode);
    if (status)
        return status == MPI_ERR_NOT_SAME ? MPI_ERR_AMODE : status;
    status = file_create(comm, name, mode, &file);
    if (!status && comm->rank == 0 && !(status = open_descriptor(file, true)))
        status = ompi_shared_pointer_create(&file->shared, file->comm, file->position);
    status = ompi_file_agree(comm, status);
    if (!status)
        status = ompi_file_agree(comm, comm->rank ? open_descriptor(file, false) : OPAL_OK);
    if (!status)
        status = ompi_shared_pointer_announce(&file->shared, file->comm);
    if (!status)
        status = ompi_file_review_views(file);
    if (!status)
        status = ompi_file_set_info(file, hints);
    if (!status)
        *opened = file;
    else if (file)
        file_destroy(file);
    return status;
}

int ompi_file_delete(const char *name)
{
    return unlink(path_of(name)) ? ompi_file_fail("delete", name) : OPAL_OK;
}

/* Network file systems report a full disk only when the descriptor is closed. */
int ompi_file_close(MPI_File *handle)
{
    struct ompi_file *file = ompi_file_from(*handle);
    if (file->split)
        return opal_fail(MPI_ERR_FILE_IN_USE, "a split access to %s has not ended", file->name);
    ompi_file_settle(file);
    int status = close(file->fd) ? ompi_file_fail("close", file->name) : OPAL_OK;
    file->fd = -1;
    status = ompi_file_agree(file->comm, status);
    if (!status && file->mode & MPI_MODE_DELETE_ON_CLOSE)
        status = ompi_file_agree(file->comm,
                                 file->doomed_path ? ompi_file_delete(file->doomed_path) : OPAL_OK);
    if (status)
        ompi_errors_blame(&file->comm->errors);
    file_destroy(file);
    *handle = MPI_FILE_NULL;
    return status;
}

/* This makes a network file system ask its server, and drop what it has cached of a changed file.
 */
int ompi_file_get_size(const struct ompi_file *file, MPI_Offset *size)
{
    struct statx about;
    if (statx(file->fd, "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC, STATX_SIZE | STATX_MTIME, &about))
        return ompi_file_fail("get the size of", file->name);
    *size = (MPI_Offset)about.stx_size;
    return OPAL_OK;
}

int ompi_file_resize(struct ompi_file *file, MPI_Offset size, bool allocate)
{
    int status = check_same(file->comm, "size", size);
    if (status || (status = ompi_file_check_seekable(file)) ||
        (status = ompi_file_check_mode(file, true)))
        return status;
    if (file->comm->rank == 0 && allocate && size && (errno = posix_fallocate(file->fd, 0, size)))
        status = ompi_file_fail("make room in", file->name);
    if (file->comm->rank == 0 && !allocate && ftruncate(file->fd, size))
        status = ompi_file_fail("resize", file->name);
    return ompi_file_agree(file->comm, status);
}

int ompi_file_sync(struct ompi_file *file)
{
    int depth = ompi_lock_suspend();
    bool failed = !(file->mode & MPI_MODE_RDONLY) && fdatasync(file->fd) && errno != EINVAL;
    int status = failed ? ompi_file_fail("write", file->name) : OPAL_OK;
    ompi_lock_resume(depth);
    status = ompi_file_agree(file->comm, status);
    return status ? status : ompi_file_get_size(file, &(MPI_Offset){0}); /* to see others' data */
}

int ompi_file_set_atomicity(struct ompi_file *file, int atomic)
{
    int status = check_same(file->comm, "flag", atomic != 0);
    if (!status)
        file->atomic = atomic;
    return status;
}

/* All must cut the file alike, so rank 0's hints count. A value that makes no sense is ignored. */
int ompi_file_set_info(struct ompi_file *file, const struct ompi_info *hints)
{
    const char *size_text = ompi_info_get(hints, "cb_buffer_size");
    const char *count_text = ompi_info_get(hints, "cb_nodes");
    size_t size;
    long count;
    int64_t values[] = {
        size_text && !opal_parse_size(size_text, &size)
            ? (int64_t)OPAL_MAX(SMALLEST_DOMAIN, OPAL_MIN(size, LARGEST_DOMAIN))
            : (int64_t)file->domain_size,
        count_text && !opal_parse_int(count_text, 1, INT32_MAX, &count)
            ? OPAL_MIN(count, file->comm->size)
            : file->aggregators,
        ompi_info_get_bool(hints, "collective_buffering", file->aggregating),
    };
    int status =
        ompi_bcast(values, OPAL_COUNT_OF(values), MPI_INT64_T, 0, file->comm, OMPI_BLOCKING);
    file->domain_size = (size_t)values[0];
    file->aggregators = (int)values[1];
    file->aggregating = values[2];
    return status;
}

int ompi_file_get_info(const struct ompi_file *file, struct ompi_info **info)
{
    int status = ompi_info_create_from(
        (const char *[]){"collective_buffering", file->aggregating ? "true" : "false",
                         "mpi_memory_alloc_kinds", OMPI_MEMORY_KINDS, NULL},
        info);
    if (status)
        return status;
    if (!(status = ompi_info_setf(*info, "filename", "%s", file->name)) &&
        !(status = ompi_info_setf(*info, "cb_buffer_size", "%zu", file->domain_size)))
        status = ompi_info_setf(*info, "cb_nodes", "%d", file->aggregators);
    return ompi_info_finish(status, info);
}

int ompi_file_get_group(const struct ompi_file *file, struct ompi_group **group)
{
    *group = ompi_group_retain(file->comm->group);
    return OPAL_OK;
}
