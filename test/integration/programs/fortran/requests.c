/* SPDX-License-Identifier: BSD-3-Clause */
/* The C part of sections.f90. */
#include <mpi.h>

void start_in_c(MPI_Fint *number);
void wait_in_c(MPI_Fint *number);

void start_in_c(MPI_Fint *number)
{
    MPI_Start(&(MPI_Request){MPI_Request_f2c(*number)});
}

void wait_in_c(MPI_Fint *number)
{
    MPI_Request request = MPI_Request_f2c(*number);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    *number = MPI_Request_c2f(request);
}
