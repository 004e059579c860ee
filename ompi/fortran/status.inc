! SPDX-License-Identifier: BSD-3-Clause
! A status has the same layout as in C.
type, bind(C) :: MPI_Status
    integer :: MPI_SOURCE, MPI_TAG, MPI_ERROR
    integer :: MPI_internal(5)
end type
