/* SPDX-License-Identifier: BSD-3-Clause */
#include "ompi/mpi/abi.h"

#include "ompi/datatype/datatype.h"
#include "ompi/request/request.h"

#include <string.h>

static_assert(sizeof(MPI_Status) == MPI_F_STATUS_SIZE * sizeof(MPI_Fint), "one layout");
static_assert(sizeof(MPI_Status) == sizeof(MPI_F08_status), "one layout");

static const struct fortran_type {
    const char *key;
    MPI_Datatype handle;
    bool optional; /* the key says whether it exists, and otherwise its size */
} fortran_types[] = {
    {"mpi_logical_size", MPI_LOGICAL},
    {"mpi_integer_size", MPI_INTEGER},
    {"mpi_real_size", MPI_REAL},
    {"mpi_double_precision_size", MPI_DOUBLE_PRECISION},
    {"mpi_logical1_supported", MPI_LOGICAL1, true},
    {"mpi_logical2_supported", MPI_LOGICAL2, true},
    {"mpi_logical4_supported", MPI_LOGICAL4, true},
    {"mpi_logical8_supported", MPI_LOGICAL8, true},
    {"mpi_logical16_supported", MPI_LOGICAL16, true},
    {"mpi_integer1_supported", MPI_INTEGER1, true},
    {"mpi_integer2_supported", MPI_INTEGER2, true},
    {"mpi_integer4_supported", MPI_INTEGER4, true},
    {"mpi_integer8_supported", MPI_INTEGER8, true},
    {"mpi_integer16_supported", MPI_INTEGER16, true},
    {"mpi_real2_supported", MPI_REAL2, true},
    {"mpi_real4_supported", MPI_REAL4, true},
    {"mpi_real8_supported", MPI_REAL8, true},
    {"mpi_real16_supported", MPI_REAL16, true},
    {"mpi_complex4_supported", MPI_COMPLEX4, true},
    {"mpi_complex8_supported", MPI_COMPLEX8, true},
    {"mpi_complex16_supported", MPI_COMPLEX16, true},
    {"mpi_complex32_supported", MPI_COMPLEX32, true},
    {"mpi_double_complex_supported", MPI_DOUBLE_COMPLEX, true},
};

enum { LARGEST_LOGICAL = 16 };

int ompi_abi_version(int *major, int *minor)
{
    *major = MPI_ABI_VERSION;
    *minor = MPI_ABI_SUBVERSION;
    return MPI_SUCCESS;
}

int ompi_abi_info(struct ompi_info **info)
{
    int status = ompi_info_create(info);
    if (!status)
        status = ompi_info_setf(*info, "mpi_aint_size", "%zu", sizeof(MPI_Aint));
    if (!status)
        status = ompi_info_setf(*info, "mpi_count_size", "%zu", sizeof(MPI_Count));
    if (!status)
        status = ompi_info_setf(*info, "mpi_offset_size", "%zu", sizeof(MPI_Offset));
    return ompi_info_finish(status, info);
}

static int describe_type(const struct fortran_type *row, struct ompi_info *info)
{
    const struct ompi_datatype *type = ompi_datatype_from(row->handle);
    if (row->optional)
        return ompi_info_set(info, row->key, type ? "true" : "false");
    return ompi_info_setf(info, row->key, "%d", (int)type->size);
}

int ompi_abi_fortran_info(struct ompi_info **info)
{
    int status = ompi_info_create(info);
    for (size_t i = 0; !status && i < OPAL_COUNT_OF(fortran_types); i++)
        status = describe_type(&fortran_types[i], *info);
    return ompi_info_finish(status, info);
}

static int accept_once(bool *accepted)
{
    if (*accepted)
        return opal_fail(MPI_ERR_ABI, "only the first call can have an effect");
    *accepted = true;
    return MPI_SUCCESS;
}

int ompi_abi_set_fortran_info(const struct ompi_info *info)
{
    static bool accepted;
    struct ompi_info *own = NULL;
    int status = ompi_abi_fortran_info(&own);
    for (size_t i = 0; !status && i < OPAL_COUNT_OF(fortran_types); i++) {
        const char *key = fortran_types[i].key, *given = ompi_info_get(info, key);
        if (given && !fortran_types[i].optional && strcmp(given, ompi_info_get(own, key)) != 0)
            status = opal_fail(MPI_ERR_ABI, "%s is \"%s\", but this library has %s", key, given,
                               ompi_info_get(own, key));
    }
    ompi_info_destroy(own);
    return status ? status : accept_once(&accepted);
}

int ompi_abi_booleans(int size, void *true_value, void *false_value, int *is_set)
{
    if (size < 1 || size > LARGEST_LOGICAL || (size & (size - 1)))
        return opal_fail(MPI_ERR_ARG, "logical_size is %d, which no LOGICAL has", size);
    memset(false_value, 0, size);
    memset(true_value, 0, size);
    ((char *)true_value)[__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 0 : size - 1] = 1;
    *is_set = true;
    return MPI_SUCCESS;
}

int ompi_abi_set_booleans(int size, const void *true_value, const void *false_value)
{
    static bool accepted;
    char own_true[LARGEST_LOGICAL], own_false[LARGEST_LOGICAL];
    int status = ompi_abi_booleans(size, own_true, own_false, &(int){0});
    if (status)
        return status;
    if (memcmp(true_value, own_true, size) != 0 || memcmp(false_value, own_false, size) != 0)
        return opal_fail(MPI_ERR_ABI, "in this library, .TRUE. is 1 and .FALSE. is 0");
    return accept_once(&accepted);
}

int ompi_request_to_int(MPI_Request request)
{
    if (ompi_handle_is_predefined(request))
        return ompi_handle_to_int(request);
    return ompi_handle_number(request, &ompi_request_from(request)->number);
}

int ompi_status_convert(const void *from, void *to)
{
    memmove(to, from, sizeof(MPI_Status));
    return MPI_SUCCESS;
}
