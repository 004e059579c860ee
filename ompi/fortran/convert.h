/* SPDX-License-Identifier: BSD-3-Clause */
/* What the generated shims use to turn Fortran's arguments into C's, and back. */
#pragma once

#include "ompi/mpi/binding.h"
#include "opal/config.h"

#include OPAL_FC_DESCRIPTORS
#include <limits.h>
#include <mpi_functions.h>

typedef void ompi_f_procedure(void);

/* The common blocks, whose members stand for special addresses. */
extern int ompi_f_buffers_[3], ompi_f_arrays_[3];
extern char ompi_f_no_arguments_[2];
extern MPI_Status ompi_f_statuses_[2];

/* The members are in the order of their values in C: MPI_BOTTOM is 0, and so on. */
static inline void *ompi_f_address(void *buffer)
{
    uintptr_t offset = (uintptr_t)buffer - (uintptr_t)ompi_f_buffers_;
    return offset < sizeof ompi_f_buffers_ ? (void *)(offset / sizeof(int)) : buffer;
}

static inline void *ompi_f_status(void *status)
{
    return (uintptr_t)status - (uintptr_t)ompi_f_statuses_ < sizeof ompi_f_statuses_ ? NULL
                                                                                     : status;
}

void ompi_f_put_address(void **address);
int *ompi_f_integers(int *array);
void ompi_f_count_from_1(int outcome, int *indices, int count);

/* Memory that lasts for one call */

struct ompi_f_scratch {
    struct ompi_f_scratch *next;
    /* Optional: runs after the call, and frees the scratch or makes it the new request. */
    void (*finish)(struct ompi_f_scratch *scratch, MPI_Request *request);
    max_align_t data[];
};

struct ompi_f_call {
    int status; /* of the first conversion that failed */
    struct ompi_f_scratch *scratch;
};

/* NULL, with the status set, without memory. */
void *ompi_f_allocate(struct ompi_f_call *call, int64_t count, size_t size);
OPAL_COLD int ompi_f_raise(const struct ompi_f_call *call, const struct ompi_errors *errors,
                           const char *name);
void ompi_f_release(struct ompi_f_scratch *scratch, MPI_Request *request);

/* The request is the one that the call made, which this may replace; or NULL. */
static inline void ompi_f_finish(struct ompi_f_call *call, MPI_Request *request)
{
    if (call->scratch)
        ompi_f_release(call->scratch, request);
}

/* Handles. In a result, NULL means that the call did not set it. */

void *ompi_f_numbered_handle(int number);

static inline void *ompi_f_handle(int number)
{
    return (unsigned)number < OMPI_HANDLE_LIMIT ? (void *)(uintptr_t)number
                                                : ompi_f_numbered_handle(number);
}

/* With no numbers, an array for results. */
void *ompi_f_handles(struct ompi_f_call *call, const int *numbers, int64_t count);
void ompi_f_put_handles(int *numbers, const void *handles, int64_t count);
void ompi_f_put_request(int *number, MPI_Request request);

/* After a call on existing requests, which may have freed some. */
static inline void ompi_f_put_freed(int *numbers, const MPI_Request *requests, int64_t count)
{
    const int null = (int)(uintptr_t)MPI_REQUEST_NULL;
    for (int64_t i = 0; i < count; i++)
        if (requests[i] == MPI_REQUEST_NULL && numbers[i] != null) /* which may be a constant */
            numbers[i] = null;
}

/* Lengths of arrays that depend on a communicator. They are 0 if that is not valid. */
int ompi_f_peer_count(MPI_Comm handle);
int ompi_f_neighbour_count(MPI_Comm comm, bool outgoing);
int ompi_f_at_root(MPI_Comm handle, int root, int count);

/* Strings. All lose their trailing blanks, and words their leading ones too. */

char *ompi_f_string(struct ompi_f_call *call, const char *text, size_t length);
char *ompi_f_word(struct ompi_f_call *call, const char *text, size_t length);
char **ompi_f_words(struct ompi_f_call *call, const char *text, size_t length, int count);

/* Lists that end with a blank word. A count of 0 means that they are not to be read. */
char **ompi_f_argv(struct ompi_f_call *call, const char *text, size_t length, int count);
char ***ompi_f_argvs(struct ompi_f_call *call, const char *text, size_t length, int count);

/* Room for a result, which is put only if the call wrote it. */
char *ompi_f_string_room(struct ompi_f_call *call, int64_t length);
void ompi_f_put_string(char *text, size_t length, const char *result);

/* The buffers of mpi_f08 */

/* What may stand in for a section that is not contiguous. */
enum ompi_f_copy { OMPI_F_NO_COPY, OMPI_F_COPY_IN, OMPI_F_COPY_BACK };

/* The address of a contiguous array, or else of a copy. */
void *ompi_f_buffer(struct ompi_f_call *call, const char *name, const CFI_cdesc_t *array,
                    enum ompi_f_copy copy);

/* The same, but it first tries to change the count and datatype so that they describe the section.
 */
void *ompi_f_data(struct ompi_f_call *call, const char *name, const CFI_cdesc_t *array,
                  enum ompi_f_copy copy, int64_t *count, MPI_Datatype *datatype);

void PMPI_Sizeof_f08ts(const CFI_cdesc_t *x, int *size, int *ierror);
