/* SPDX-License-Identifier: BSD-3-Clause */
/* Array sections that are not contiguous. One becomes a datatype where the call has a count and a
 * datatype for it alone. Otherwise the call works on a copy, which may last as long as a request.
 */
#include "ompi/fortran/convert.h"

#include "ompi/datatype/datatype.h"
#include "ompi/request/request.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

struct copy {
    CFI_CDESC_T(CFI_MAX_RANK) section;
    bool goes_back;
    int request; /* its integer handle */
    /* During a call on the request, the caller's handle. Once the call has freed the request,
     * another thread may get the same integer.
     */
    const int *holder;
    bool was_active;  /* when the current call on the request began */
    bool is_returned; /* since the request last started */
    max_align_t data[];
};

/* The scratch of the copies that belong to requests. */
static struct ompi_f_scratch *kept;

static struct copy *copy_in(struct ompi_f_scratch *scratch)
{
    return (struct copy *)scratch->data;
}

static bool is_contiguous(const CFI_cdesc_t *array)
{
    CFI_index_t stride = array->elem_len;
    bool has_gaps = false;
    for (int d = 0; d < array->rank; d++) {
        has_gaps |= array->dim[d].extent != 1 && array->dim[d].sm != stride;
        stride *= array->dim[d].extent;
    }
    return !has_gaps || stride == 0;
}

/* Of the first dimensions. */
static int64_t element_count(const CFI_cdesc_t *array, int rank)
{
    int64_t count = 1;
    for (int d = 0; d < rank; d++)
        count *= array->dim[d].extent;
    return count;
}

/* Move the first dimensions, which start at place, and return the end of their packed form. */
static char *move(const CFI_cdesc_t *array, int rank, char *place, char *packed, bool back)
{
    if (rank == 0) {
        memcpy(back ? place : packed, back ? packed : place, array->elem_len);
        return packed + array->elem_len;
    }
    for (CFI_index_t i = 0; i < array->dim[rank - 1].extent; i++)
        packed = move(array, rank - 1, place + i * array->dim[rank - 1].sm, packed, back);
    return packed;
}

static void transfer(struct copy *copy, bool back)
{
    const CFI_cdesc_t *array = (const CFI_cdesc_t *)&copy->section;
    if (!back || copy->goes_back)
        move(array, array->rank, array->base_addr, (char *)copy->data, back);
}

static void finish_copy(struct ompi_f_scratch *scratch, MPI_Request request)
{
    if (!request || request == MPI_REQUEST_NULL) {
        transfer(copy_in(scratch), true);
        free(scratch);
        return;
    }
    ompi_f_put_request(&copy_in(scratch)->request, request);
    bool locked = ompi_enter();
    LL_PREPEND(kept, scratch);
    ompi_leave(locked);
}

static void *make_copy(struct ompi_f_call *call, const char *name, const CFI_cdesc_t *array,
                       enum ompi_f_copy how)
{
    if (how == OMPI_F_NO_COPY) {
        call->status = opal_fail(MPI_ERR_BUFFER,
                                 "%s is an array section with gaps, which this call cannot keep "
                                 "using with these arguments: pass a contiguous array",
                                 name);
        return NULL;
    }
    size_t size = element_count(array, array->rank) * array->elem_len;
    struct copy *copy = ompi_f_allocate(call, 1, sizeof *copy + size);
    if (!copy)
        return NULL;
    call->scratch->finish = finish_copy;
    *copy = (struct copy){.goes_back = how == OMPI_F_COPY_BACK};
    memcpy(&copy->section, array, sizeof *array + array->rank * sizeof *array->dim);
    transfer(copy, false);
    return copy->data;
}

void *ompi_f_buffer(struct ompi_f_call *call, const char *name, const CFI_cdesc_t *array,
                    enum ompi_f_copy copy)
{
    return is_contiguous(array) ? ompi_f_address(array->base_addr)
                                : make_copy(call, name, array, copy);
}

/* A persistent request that is about to start must see what the section holds now. */
static void prepare_copies(const int *number)
{
    for (struct ompi_f_scratch *scratch = kept; scratch; scratch = scratch->next) {
        struct copy *copy = copy_in(scratch);
        MPI_Request handle = ompi_handle_from_int(*number);
        if (copy->request != *number || copy->holder || !handle)
            continue;
        copy->holder = number;
        copy->was_active = !ompi_request_from(handle)->inactive;
        if (!copy->was_active) {
            copy->is_returned = false;
            transfer(copy, false);
        }
    }
}

static void return_copies(const int *number, const struct ompi_request *request)
{
    bool is_over = !request || request->inactive || request->complete;
    for (struct ompi_f_scratch **link = &kept, *scratch; (scratch = *link);) {
        struct copy *copy = copy_in(scratch);
        bool is_held = copy->holder == number;
        if (is_held)
            copy->holder = NULL;
        if (is_held && is_over && copy->was_active && !copy->is_returned) {
            copy->is_returned = true;
            transfer(copy, true);
        }
        if (is_held && !request) {
            *link = scratch->next;
            free(scratch);
        } else {
            link = &scratch->next;
        }
    }
}

void ompi_f_requests_before(const int *numbers, int64_t count)
{
    bool locked = ompi_enter();
    for (int64_t i = 0; kept && i < count; i++)
        prepare_copies(&numbers[i]);
    ompi_leave(locked);
}

void ompi_f_requests_after(int *numbers, const MPI_Request *requests, int64_t count)
{
    const int null = (int)(uintptr_t)MPI_REQUEST_NULL;
    bool locked = ompi_enter();
    for (int64_t i = 0; i < count; i++) {
        if (OPAL_UNLIKELY(kept) && requests[i])
            return_copies(&numbers[i], ompi_request_from(requests[i]));
        if (requests[i] == MPI_REQUEST_NULL && numbers[i] != null)
            numbers[i] = null;
    }
    ompi_leave(locked);
}

static void free_types(MPI_Datatype *types, int count)
{
    for (int i = 0; i < count; i++) {
        if (types[i] && types[i] != MPI_DATATYPE_NULL)
            PMPI_Type_free(&types[i]);
    }
}

static void finish_type(struct ompi_f_scratch *scratch, MPI_Request request)
{
    free_types((MPI_Datatype *)scratch->data, 1);
    free(scratch);
}

/* A datatype for the first elements of a section, each of which is some units. It has as many
 * whole slabs of each rank as fit, from the highest rank down, and then the units that are left.
 */
static int describe(const CFI_cdesc_t *array, MPI_Datatype unit, int64_t per_element, int64_t units,
                    MPI_Datatype *result)
{
    MPI_Datatype slabs[CFI_MAX_RANK] = {0}, parts[CFI_MAX_RANK + 1] = {0};
    MPI_Count ones[CFI_MAX_RANK + 1], offsets[CFI_MAX_RANK + 1], offset = 0;
    int count = 0, status = PMPI_Type_contiguous_c(per_element, unit, &slabs[0]);
    for (int d = 1; !status && d < array->rank; d++)
        status = PMPI_Type_create_hvector_c(array->dim[d - 1].extent, 1, array->dim[d - 1].sm,
                                            slabs[d - 1], &slabs[d]);
    for (int d = array->rank - 1; !status && units; d--) {
        int64_t size = d < 0 ? 1 : per_element * element_count(array, d), taken = units / size;
        if (!taken)
            continue;
        ones[count] = 1;
        offsets[count] = offset;
        status = d < 0 ? PMPI_Type_contiguous_c(taken, unit, &parts[count++])
                       : PMPI_Type_create_hvector_c(taken, 1, array->dim[d].sm, slabs[d],
                                                    &parts[count++]);
        offset += d < 0 ? 0 : taken * array->dim[d].sm;
        units %= size;
    }
    if (!status)
        status = PMPI_Type_create_struct_c(count, ones, offsets, parts, result);
    free_types(parts, count);
    free_types(slabs, array->rank);
    return status ? status : PMPI_Type_commit(result);
}

static bool tiles_elements(const struct ompi_datatype *type, const CFI_cdesc_t *array)
{
    return type && type->extent > 0 && array->elem_len % type->extent == 0 && type->true_lb >= 0 &&
           type->true_lb + type->true_extent <= type->extent;
}

static bool fits(const struct ompi_datatype *type, int64_t count, const CFI_cdesc_t *array)
{
    __int128 last = (__int128)(count - 1) * type->extent;
    return type->true_lb + OPAL_MIN(last, 0) >= 0 &&
           type->true_lb + type->true_extent + OPAL_MAX(last, 0) <=
               element_count(array, array->rank) * (int64_t)array->elem_len;
}

void *ompi_f_data(struct ompi_f_call *call, const char *name, const CFI_cdesc_t *array,
                  enum ompi_f_copy copy, int64_t *count, MPI_Datatype *datatype)
{
    if (OPAL_LIKELY(is_contiguous(array)))
        return ompi_f_address(array->base_addr);
    const struct ompi_datatype *type = ompi_datatype_from(*datatype), *unit = type;
    if (!type || !type->committed || !type->size || *count <= 0)
        return array->base_addr; /* nothing moves, or the C function refuses */
    if (!fits(type, *count, array)) {
        call->status =
            opal_fail(MPI_ERR_COUNT, "%s is an array section too small for %lld elements", name,
                      (long long)*count);
        return NULL;
    }
    if (!tiles_elements(unit, array) && type->dense && type->true_lb == 0 && type->basic)
        unit = ompi_datatype_from(type->basic);
    if (!tiles_elements(unit, array))
        return make_copy(call, name, array, copy);
    MPI_Datatype *made = ompi_f_allocate(call, 1, sizeof *made);
    if (!made)
        return NULL;
    *made = NULL;
    call->scratch->finish = finish_type;
    int status = describe(array, unit->handle, array->elem_len / unit->extent,
                          *count * (type->size / unit->size), made);
    call->status = call->status ?: status;
    *count = 1;
    *datatype = *made;
    return array->base_addr;
}
