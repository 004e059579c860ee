/* SPDX-License-Identifier: BSD-3-Clause */
/* Array sections that are not contiguous. One becomes a datatype where the call has a count and a
 * datatype for it alone, unless a copy is quicker. Otherwise the call works on a copy.
 */
#include "ompi/datatype/datatype.h"
#include "ompi/fortran/copy.h"

#include <stdlib.h>

enum { QUICKLY_COPIED = 256 }; /* elements, in the time that it takes to make a datatype */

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

void *ompi_f_buffer(struct ompi_f_call *call, const char *name, const CFI_cdesc_t *array,
                    enum ompi_f_copy copy)
{
    return is_contiguous(array) ? ompi_f_address(array->base_addr)
                                : ompi_f_copy_of(call, name, array, copy);
}

static void free_types(MPI_Datatype *types, int count)
{
    for (int i = 0; i < count; i++) {
        if (types[i] && types[i] != MPI_DATATYPE_NULL)
            PMPI_Type_free(&types[i]);
    }
}

static void finish_type(struct ompi_f_scratch *scratch, MPI_Request *request)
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
        int64_t size = d < 0 ? 1 : per_element * ompi_f_element_count(array, d),
                taken = units / size;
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
               ompi_f_element_count(array, array->rank) * (int64_t)array->elem_len;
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
    if (!tiles_elements(unit, array) ||
        (copy != OMPI_F_NO_COPY && ompi_f_element_count(array, array->rank) <= QUICKLY_COPIED &&
         array->elem_len <= OPAL_CACHE_LINE))
        return ompi_f_copy_of(call, name, array, copy);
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
