/* SPDX-License-Identifier: BSD-3-Clause */
/* Files: opening and closing them, and their properties. */
#pragma once

#include "ompi/info/info.h"
#include "ompi/io/shared.h"
#include "ompi/io/view.h"

struct ompi_file {
    struct ompi_object object;
    struct ompi_comm *comm;     /* a clone, whose errors are the file's */
    struct ompi_comm *exchange; /* another, for the collective accesses under way */
    char *name;
    char *doomed_path; /* at rank 0, with MPI_MODE_DELETE_ON_CLOSE */
    int fd;
    int mode;
    bool atomic;
    bool local; /* the file system is this kernel's own */

    struct ompi_view view;
    int64_t position; /* the individual pointer, in etypes */
    struct ompi_shared_pointer shared;

    size_t domain_size; /* the hint cb_buffer_size */
    int aggregators;    /* the hint cb_nodes */
    bool aggregating;   /* the hint collective_buffering */
    bool few_and_local; /* its ranks are few, and it is local to all */
    bool reads_alone;   /* collective reads need no exchange */
    bool writes_alone;  /* nor do blocking collective writes */

    struct ompi_request *split;             /* between a _begin and its _end */
    STAILQ_HEAD(, ompi_exchange) exchanges; /* in the order of their calls; the first one runs */
    LIST_ENTRY(ompi_file) busy;             /* while there are any */
    struct ompi_scratch {
        char *bytes;
        size_t size;
    } image, staging; /* kept from one access to the next, as fresh memory is slow */
};

/* NULL for a handle that is null or not valid. */
static inline struct ompi_file *ompi_file_from(MPI_File handle)
{
    return ompi_handle_is_predefined(handle) ? NULL : ompi_object_from(handle, OMPI_KIND_FILE);
}

static inline MPI_File ompi_file_handle(struct ompi_file *file)
{
    return file ? (MPI_File)file : MPI_FILE_NULL;
}

/* With NULL, those of MPI_FILE_NULL, which new files inherit. */
struct ompi_errors *ompi_file_errors(const struct ompi_file *file);

/* For a handle that is no file: have MPI_FILE_NULL's handler hear of it. Returns false. */
static inline bool ompi_file_blame_null(void)
{
    ompi_errors_blame(ompi_file_errors(NULL));
    return false;
}

/* For a system call that has failed: explain errno, and return the class for it. */
OPAL_COLD int ompi_file_fail(const char *action, const char *name);

/* Collective: all fail if any has, with the class and explanation of the first that has. */
OPAL_MUST_CHECK int ompi_file_agree(struct ompi_comm *comm, int status);

/* Fails unless the file was opened for that. */
OPAL_MUST_CHECK int ompi_file_check_mode(const struct ompi_file *file, bool write);
OPAL_MUST_CHECK int ompi_file_check_seekable(const struct ompi_file *file);

/* Collective, for new views: find out which collective accesses each rank can do alone. */
OPAL_MUST_CHECK int ompi_file_review_views(struct ompi_file *file);

/* Wait for the collective accesses that are under way. */
void ompi_file_settle(const struct ompi_file *file);

/* The describe function of a wait for those. Its subject is the file. */
void ompi_file_describe(const void *subject, struct ompi_wait_report *report);

/* Make a scratch area at least that large. Its contents are lost. */
OPAL_MUST_CHECK int ompi_scratch_reserve(struct ompi_scratch *scratch, size_t size);

void ompi_io_close(void);

/* The MPI calls. */
int ompi_file_open(struct ompi_comm *comm, const char *name, int mode,
                   const struct ompi_info *hints, struct ompi_file **opened);
int ompi_file_close(MPI_File *handle);
int ompi_file_delete(const char *name);
int ompi_file_get_size(const struct ompi_file *file, MPI_Offset *size);
int ompi_file_resize(struct ompi_file *file, MPI_Offset size, bool allocate);
int ompi_file_sync(struct ompi_file *file);
int ompi_file_set_atomicity(struct ompi_file *file, int atomic);
int ompi_file_set_info(struct ompi_file *file, const struct ompi_info *hints);
int ompi_file_get_info(const struct ompi_file *file, struct ompi_info **info);
int ompi_file_get_group(const struct ompi_file *file, struct ompi_group **group);

int ompi_file_set_view(struct ompi_file *file, MPI_Offset displacement, struct ompi_datatype *etype,
                       struct ompi_datatype *filetype, const char *datarep,
                       const struct ompi_info *hints);
int ompi_file_get_view(const struct ompi_file *file, MPI_Offset *displacement,
                       struct ompi_datatype **etype, struct ompi_datatype **filetype,
                       char *datarep);
int ompi_file_seek(struct ompi_file *file, MPI_Offset offset, int whence);
int ompi_file_seek_shared(struct ompi_file *file, MPI_Offset offset, int whence);
int ompi_file_get_position(const struct ompi_file *file, MPI_Offset *offset);
int ompi_file_get_position_shared(struct ompi_file *file, MPI_Offset *offset);
int ompi_file_get_byte_offset(const struct ompi_file *file, MPI_Offset offset, MPI_Offset *byte);
