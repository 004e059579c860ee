/* SPDX-License-Identifier: BSD-3-Clause */
/* The predefined callbacks, which are real procedures in Fortran. */
#include "ompi/fortran/callbacks.h"

#define SAME_AS(function, name) __typeof__(function) name __attribute__((alias(#function)))

void mpi_null_copy_fn_(int *handle, int *key, void *state, void *value, void *copy, int *keep,
                       int *ierror)
{
    *keep = false;
    *ierror = MPI_SUCCESS;
}
SAME_AS(mpi_null_copy_fn_, mpi_comm_null_copy_fn_);
SAME_AS(mpi_null_copy_fn_, mpi_type_null_copy_fn_);
SAME_AS(mpi_null_copy_fn_, mpi_win_null_copy_fn_);

void mpi_dup_fn_(int *handle, int *key, void *state, void *value, void *copy, int *keep,
                 int *ierror)
{
    *(int *)copy = *(int *)value;
    *keep = true;
    *ierror = MPI_SUCCESS;
}

void mpi_comm_dup_fn_(int *handle, int *key, void *state, void *value, void *copy, int *keep,
                      int *ierror)
{
    *(MPI_Aint *)copy = *(MPI_Aint *)value;
    *keep = true;
    *ierror = MPI_SUCCESS;
}
SAME_AS(mpi_comm_dup_fn_, mpi_type_dup_fn_);
SAME_AS(mpi_comm_dup_fn_, mpi_win_dup_fn_);

void mpi_null_delete_fn_(int *handle, int *key, void *value, void *state, int *ierror)
{
    *ierror = MPI_SUCCESS;
}
SAME_AS(mpi_null_delete_fn_, mpi_comm_null_delete_fn_);
SAME_AS(mpi_null_delete_fn_, mpi_type_null_delete_fn_);
SAME_AS(mpi_null_delete_fn_, mpi_win_null_delete_fn_);

void mpi_conversion_fn_null_(void *user_data, int *type, void *count, void *file_data,
                             MPI_Offset *position, MPI_Aint *state, int *ierror)
{
    *ierror = MPI_ERR_CONVERSION;
}
SAME_AS(mpi_conversion_fn_null_, mpi_conversion_fn_null_c_);
