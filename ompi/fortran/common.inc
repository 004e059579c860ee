! SPDX-License-Identifier: BSD-3-Clause
! What all three bindings declare alike. convert.h knows the common blocks.
! These lines are copied into mpif.h, and so have at most 66 characters.
integer, parameter :: MPI_INTEGER_KIND = 4
integer, parameter :: MPI_ADDRESS_KIND = 8
integer, parameter :: MPI_COUNT_KIND = 8
integer, parameter :: MPI_OFFSET_KIND = 8
integer, parameter :: MPI_STATUS_SIZE = 8
integer, parameter :: MPI_SOURCE = 1, MPI_TAG = 2, MPI_ERROR = 3
integer :: MPI_BOTTOM, MPI_IN_PLACE, MPI_BUFFER_AUTOMATIC
common /ompi_f_buffers/ MPI_BOTTOM, MPI_IN_PLACE
common /ompi_f_buffers/ MPI_BUFFER_AUTOMATIC
integer :: MPI_ERRCODES_IGNORE(1)
integer :: MPI_UNWEIGHTED(1), MPI_WEIGHTS_EMPTY(1)
common /ompi_f_arrays/ MPI_ERRCODES_IGNORE
common /ompi_f_arrays/ MPI_UNWEIGHTED, MPI_WEIGHTS_EMPTY
character :: MPI_ARGV_NULL(1), MPI_ARGVS_NULL(1, 1)
common /ompi_f_no_arguments/ MPI_ARGV_NULL, MPI_ARGVS_NULL
