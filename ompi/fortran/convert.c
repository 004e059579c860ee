/* SPDX-License-Identifier: BSD-3-Clause */
/* Special addresses, handles and strings. */
#include "ompi/fortran/convert.h"

#include "ompi/communicator/communicator.h"
#include "ompi/mpi/abi.h"

#include <stdlib.h>
#include <string.h>

static_assert(sizeof(MPI_Aint) == 8, "MPI_ADDRESS_KIND is 8");

/* As much as a compiler may ask of a common block. */
#define COMMON __attribute__((aligned(64)))

COMMON int ompi_f_buffers_[3];
COMMON int ompi_f_arrays_[3];
COMMON char ompi_f_no_arguments_[2];
COMMON MPI_Status ompi_f_statuses_[2];

MPI_Fint *MPI_F_STATUS_IGNORE = (MPI_Fint *)&ompi_f_statuses_[0];
MPI_Fint *MPI_F_STATUSES_IGNORE = (MPI_Fint *)&ompi_f_statuses_[1];
MPI_F08_status *MPI_F08_STATUS_IGNORE = (MPI_F08_status *)&ompi_f_statuses_[0];
MPI_F08_status *MPI_F08_STATUSES_IGNORE = (MPI_F08_status *)&ompi_f_statuses_[1];

void ompi_f_put_address(void **address)
{
    if (*address == MPI_BUFFER_AUTOMATIC)
        *address = &ompi_f_buffers_[(uintptr_t)MPI_BUFFER_AUTOMATIC];
}

int *ompi_f_integers(int *array)
{
    static int *const meanings[] = {MPI_ERRCODES_IGNORE, MPI_UNWEIGHTED, MPI_WEIGHTS_EMPTY};
    uintptr_t offset = (uintptr_t)array - (uintptr_t)ompi_f_arrays_;
    return offset < sizeof ompi_f_arrays_ ? meanings[offset / sizeof(int)] : array;
}

/* An index comes with the error of its request too, so only arrays depend on the outcome. */
void ompi_f_count_from_1(int outcome, int *indices, int count)
{
    if (count != 1 && outcome != MPI_SUCCESS && outcome != MPI_ERR_IN_STATUS)
        return;
    for (int i = 0; i < count; i++)
        indices[i] += indices[i] >= 0 && indices[i] < INT_MAX;
}

void *ompi_f_allocate(struct ompi_f_call *call, int64_t count, size_t size)
{
    struct ompi_f_scratch *scratch = malloc(sizeof *scratch + OPAL_MAX(count, 0) * size);
    if (!scratch) {
        call->status = opal_fail_memory();
        return NULL;
    }
    *scratch = (struct ompi_f_scratch){call->scratch};
    call->scratch = scratch;
    return scratch->data;
}

int ompi_f_raise(const struct ompi_f_call *call, const struct ompi_errors *errors, const char *name)
{
    ompi_enter();
    int code = ompi_errors_raise(errors, call->status, name);
    ompi_leave();
    return code;
}

void ompi_f_release(struct ompi_f_scratch *scratch, MPI_Request *request)
{
    for (struct ompi_f_scratch *next; scratch; scratch = next) {
        next = scratch->next;
        if (scratch->finish)
            scratch->finish(scratch, request);
        else
            free(scratch);
    }
}

void *ompi_f_numbered_handle(int number)
{
    ompi_enter();
    void *handle = ompi_handle_from_int(number);
    ompi_leave();
    return handle;
}

void *ompi_f_handles(struct ompi_f_call *call, const int *numbers, int64_t count)
{
    void **handles = ompi_f_allocate(call, count, sizeof *handles);
    ompi_enter();
    for (int64_t i = 0; handles && i < count; i++)
        handles[i] = numbers ? ompi_handle_from_int(numbers[i]) : NULL;
    ompi_leave();
    return handles;
}

void ompi_f_put_handles(int *numbers, const void *handles, int64_t count)
{
    ompi_enter();
    for (int64_t i = 0; i < count; i++) {
        void *handle = ((void *const *)handles)[i];
        if (handle)
            numbers[i] = ompi_handle_to_int(handle);
    }
    ompi_leave();
}

void ompi_f_put_request(int *number, MPI_Request request)
{
    ompi_enter();
    if (request)
        *number = ompi_request_to_int(request);
    ompi_leave();
}

int ompi_f_peer_count(MPI_Comm handle)
{
    const struct ompi_comm *comm = ompi_comm_from(handle);
    return comm ? comm->peer_count : 0;
}

int ompi_f_neighbour_count(MPI_Comm comm, bool outgoing)
{
    int topology = MPI_UNDEFINED, in = 0, out = 0;
    if (ompi_f_peer_count(comm))
        PMPI_Topo_test(comm, &topology);
    if (topology == MPI_DIST_GRAPH) {
        PMPI_Dist_graph_neighbors_count(comm, &in, &out, &(int){0});
        return outgoing ? out : in;
    }
    if (topology == MPI_GRAPH)
        PMPI_Graph_neighbors_count(comm, ompi_comm_from(comm)->rank, &out);
    if (topology == MPI_CART)
        PMPI_Cartdim_get(comm, &out);
    return topology == MPI_CART ? 2 * out : out;
}

int ompi_f_at_root(MPI_Comm handle, int root, int count)
{
    const struct ompi_comm *comm = ompi_comm_from(handle);
    return comm && comm->rank == root ? count : 0;
}

static size_t trimmed_length(const char *text, size_t length)
{
    while (length && text[length - 1] == ' ')
        length--;
    return length;
}

char *ompi_f_string(struct ompi_f_call *call, const char *text, size_t length)
{
    length = trimmed_length(text, length);
    char *string = ompi_f_allocate(call, length + 1, 1);
    if (string)
        *(char *)mempcpy(string, text, length) = '\0';
    return string;
}

char *ompi_f_word(struct ompi_f_call *call, const char *text, size_t length)
{
    char *string = ompi_f_string(call, text, length);
    return string ? string + strspn(string, " ") : NULL;
}

static char **words_apart(struct ompi_f_call *call, const char *text, size_t length, size_t stride,
                          int count)
{
    char **words = ompi_f_allocate(call, count + INT64_C(1), sizeof *words);
    for (int i = 0; words && i <= count; i++)
        words[i] = i < count ? ompi_f_word(call, text + i * stride, length) : NULL;
    return words;
}

char **ompi_f_words(struct ompi_f_call *call, const char *text, size_t length, int count)
{
    return words_apart(call, text, length, length, count);
}

static char **words_until_blank(struct ompi_f_call *call, const char *text, size_t length,
                                size_t stride)
{
    int count = 0;
    while (trimmed_length(text + count * stride, length))
        count++;
    return words_apart(call, text, length, stride, count);
}

static bool has_arguments(const char *text, int count)
{
    return count > 0 && text != &ompi_f_no_arguments_[0] && text != &ompi_f_no_arguments_[1];
}

char **ompi_f_argv(struct ompi_f_call *call, const char *text, size_t length, int count)
{
    return has_arguments(text, count) ? words_until_blank(call, text, length, length) : NULL;
}

/* Element (i, j) is argument j of command i. */
char ***ompi_f_argvs(struct ompi_f_call *call, const char *text, size_t length, int count)
{
    char ***lists = has_arguments(text, count) ? ompi_f_allocate(call, count, sizeof *lists) : NULL;
    for (int i = 0; lists && i < count; i++)
        lists[i] = words_until_blank(call, text + i * length, length, count * length);
    return lists;
}

static const char unwritten[] = "\xff\xfe\xfd";

char *ompi_f_string_room(struct ompi_f_call *call, int64_t length)
{
    char *room = ompi_f_allocate(call, OPAL_MAX(length, 0) + sizeof unwritten, 1);
    return room ? strcpy(room, unwritten) : NULL;
}

void ompi_f_put_string(char *text, size_t length, const char *result)
{
    if (strcmp(result, unwritten) == 0)
        return;
    size_t used = strnlen(result, length);
    memset(mempcpy(text, result, used), ' ', length - used);
}

void PMPI_Sizeof_f08ts(const CFI_cdesc_t *x, int *size, int *ierror)
{
    *size = (int)x->elem_len;
    if (ierror)
        *ierror = MPI_SUCCESS;
}
__typeof__(PMPI_Sizeof_f08ts) MPI_Sizeof_f08ts __attribute__((weak, alias("PMPI_Sizeof_f08ts")));
