/* SPDX-License-Identifier: BSD-3-Clause */
/* Questions about the ABI, and conversions between the languages' forms. */
#pragma once

#include "ompi/info/info.h"

int ompi_abi_version(int *major, int *minor);
int ompi_abi_info(struct ompi_info **info);

/* The library's idea of Fortran is fixed, so a setting is accepted, once, only if it agrees. */
int ompi_abi_fortran_info(struct ompi_info **info);
int ompi_abi_set_fortran_info(const struct ompi_info *info);
int ompi_abi_booleans(int size, void *true_value, void *false_value, int *is_set);
int ompi_abi_set_booleans(int size, const void *true_value, const void *false_value);

int ompi_request_to_int(MPI_Request request);

/* A status has one layout in C, in mpif.h and in mpi_f08. */
int ompi_status_convert(const void *from, void *to);
