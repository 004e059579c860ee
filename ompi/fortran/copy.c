/* SPDX-License-Identifier: BSD-3-Clause */
/* A copy that outlasts its call is itself a request, which the program gets in the place of the
 * operation's. So it is filled at each start and goes back on completion, in whatever language the
 * program asks for those.
 */
#include "ompi/fortran/copy.h"

#include "ompi/datatype/blocks.h"
#include "ompi/request/calls.h"

#include <stdlib.h>
#include <string.h>

struct copy {
    struct ompi_request request;
    struct ompi_request *operation;
    CFI_CDESC_T(CFI_MAX_RANK) section;
    size_t size;
    /* If the copy goes back, its data is followed by what that was at the start. Only the bytes
     * that differ go back, since the others may belong to another operation.
     */
    bool goes_back;
    max_align_t data[];
};

int64_t ompi_f_element_count(const CFI_cdesc_t *array, int rank)
{
    int64_t count = 1;
    for (int d = 0; d < rank; d++)
        count *= array->dim[d].extent;
    return count;
}

static OPAL_NOINLINE void put_changed_bytes(char *place, const char *now, const char *before,
                                            size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (now[i] != before[i])
            place[i] = now[i];
}

/* The width divides the elements' size. A word that nothing else has changed goes back whole. */
static OPAL_ALWAYS_INLINE void put_changes(const struct copy *copy, char *row, const char *now,
                                           size_t width)
{
    size_t size = copy->section.elem_len;
    const char *before = now + copy->size;
    CFI_dim_t dimension = copy->section.dim[0];
    for (CFI_index_t i = 0; i < dimension.extent; i++, row += dimension.sm) {
        for (char *place = row; place < row + size; place += width, now += width, before += width) {
            if (memcmp(now, before, width) == 0)
                continue;
            if (memcmp(place, before, width) == 0)
                memcpy(place, now, width);
            else
                put_changed_bytes(place, now, before, width);
        }
    }
}

/* Move the first dimensions, which start at place, and return the end of their packed form. */
static char *move(const struct copy *copy, int rank, char *place, char *packed, bool back)
{
    size_t size = copy->section.elem_len;
    const CFI_dim_t *dimension = &copy->section.dim[rank - 1];
    if (rank > 1) {
        for (CFI_index_t i = 0; i < dimension->extent; i++)
            packed = move(copy, rank - 1, place + i * dimension->sm, packed, back);
        return packed;
    }
    if (!back)
        ompi_copy_strided(packed, (int64_t)size, place, dimension->sm, dimension->extent, size);
    else if (size % sizeof(uint64_t) == 0)
        put_changes(copy, place, packed, sizeof(uint64_t));
    else if (size % sizeof(uint32_t) == 0)
        put_changes(copy, place, packed, sizeof(uint32_t));
    else
        put_changes(copy, place, packed, 1);
    return packed + dimension->extent * size;
}

static void fill(struct copy *copy)
{
    char *end = move(copy, copy->section.rank, copy->section.base_addr, (char *)copy->data, false);
    if (copy->goes_back)
        memcpy(end, copy->data, copy->size);
}

static void give_back(struct copy *copy)
{
    if (copy->goes_back)
        move(copy, copy->section.rank, copy->section.base_addr, (char *)copy->data, true);
}

/* As a request */

static struct copy *copy_of(const struct ompi_request *request)
{
    return OPAL_CONTAINER_OF(request, struct copy, request);
}

static void on_complete(struct ompi_request *operation)
{
    struct copy *copy = operation->owner;
    give_back(copy);
    ompi_request_complete(&copy->request);
}

static void destroy(struct ompi_request *request)
{
    struct copy *copy = copy_of(request);
    copy->operation->ops->destroy(copy->operation);
    free(OPAL_CONTAINER_OF(copy, struct ompi_f_scratch, data));
}

static int start(struct ompi_request *request)
{
    struct copy *copy = copy_of(request);
    fill(copy);
    copy->operation->inactive = true; /* the program has only waited for the copy */
    return ompi_request_start(copy->operation);
}

static int cancel(struct ompi_request *request)
{
    return ompi_request_cancel(copy_of(request)->operation);
}

static void query(struct ompi_request *request)
{
    struct ompi_request *operation = copy_of(request)->operation;
    ompi_request_error(operation);
    request->status = operation->status;
}

static void describe(const struct ompi_request *request, struct ompi_wait_report *report)
{
    ompi_request_describe(copy_of(request)->operation, report);
}

static const struct ompi_request_ops once_ops = {
    .destroy = destroy, .cancel = cancel, .query = query, .describe = describe};
static const struct ompi_request_ops persistent_ops = {
    .destroy = destroy, .start = start, .cancel = cancel, .query = query, .describe = describe};

/* Returns false if the operation is over already, and will not start again. */
static bool stand_in(struct copy *copy, struct ompi_request *operation)
{
    if (operation->complete && !operation->inactive)
        return false;
    copy->operation = operation;
    copy->request = (struct ompi_request){.ops = operation->inactive ? &persistent_ops : &once_ops,
                                          .comm = operation->comm,
                                          .inactive = operation->inactive};
    ompi_request_notify(operation, on_complete, copy);
    return true;
}

static void finish(struct ompi_f_scratch *scratch, MPI_Request *request)
{
    struct copy *copy = (struct copy *)scratch->data;
    struct ompi_request *operation = request && *request ? ompi_request_from(*request) : NULL;
    ompi_enter();
    bool lasts = operation && stand_in(copy, operation);
    ompi_leave();
    if (lasts) {
        *request = ompi_request_handle(&copy->request);
    } else {
        give_back(copy);
        free(scratch);
    }
}

void *ompi_f_copy_of(struct ompi_f_call *call, const char *name, const CFI_cdesc_t *array,
                     enum ompi_f_copy how)
{
    if (how == OMPI_F_NO_COPY) {
        call->status = opal_fail(MPI_ERR_BUFFER,
                                 "%s is an array section with gaps, which this call cannot keep "
                                 "using with these arguments: pass a contiguous array",
                                 name);
        return NULL;
    }
    bool goes_back = how == OMPI_F_COPY_BACK;
    size_t size = ompi_f_element_count(array, array->rank) * array->elem_len;
    struct copy *copy = ompi_f_allocate(call, 1, sizeof *copy + (goes_back ? 2 : 1) * size);
    if (!copy)
        return NULL;
    call->scratch->finish = finish;
    copy->size = size;
    copy->goes_back = goes_back;
    memcpy(&copy->section, array, sizeof *array + array->rank * sizeof *array->dim);
    fill(copy);
    return copy->data;
}
