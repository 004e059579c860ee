! SPDX-License-Identifier: BSD-3-Clause
! What mpif.h and the mpi module declare in their own way.
logical, parameter :: MPI_SUBARRAYS_SUPPORTED = .false.
logical, parameter :: MPI_ASYNC_PROTECTS_NONBLOCKING = .false.
integer :: MPI_STATUS_IGNORE(MPI_STATUS_SIZE)
integer :: MPI_STATUSES_IGNORE(MPI_STATUS_SIZE, 1)
common /ompi_f_statuses/ MPI_STATUS_IGNORE, MPI_STATUSES_IGNORE
