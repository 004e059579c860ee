! SPDX-License-Identifier: BSD-3-Clause
! Procedures of mpi_f08 with buffers, replaced in the way that the standard describes.
module seen
    implicit none
    integer :: elements = 0
    character(len=:), allocatable :: representation
end module

subroutine MPI_Irecv_f08ts(buf, count, datatype, source, tag, comm, request, ierror)
    use mpi_f08, replaced => MPI_Irecv_f08ts
    use seen
    type(*), asynchronous :: buf(..)
    integer, intent(in) :: count, source, tag
    type(MPI_Datatype), intent(in) :: datatype
    type(MPI_Comm), intent(in) :: comm
    type(MPI_Request) :: request
    integer, optional, intent(out) :: ierror
    elements = elements + size(buf)
    call PMPI_Irecv(buf, count, datatype, source, tag, comm, request, ierror)
end subroutine

subroutine MPI_Pack_external_f08ts(datarep, inbuf, incount, datatype, outbuf, outsize, position, &
                                   ierror)
    use mpi_f08, replaced => MPI_Pack_external_f08ts
    use seen
    character(len=*), intent(in) :: datarep
    type(*), intent(in) :: inbuf(..)
    integer, intent(in) :: incount
    type(MPI_Datatype), intent(in) :: datatype
    type(*) :: outbuf(..)
    integer(MPI_ADDRESS_KIND), intent(in) :: outsize
    integer(MPI_ADDRESS_KIND) :: position
    integer, optional, intent(out) :: ierror
    representation = datarep
    call PMPI_Pack_external(datarep, inbuf, incount, datatype, outbuf, outsize, position, ierror)
end subroutine

program profiled
    use mpi_f08
    use seen
    implicit none
    type :: particle
        double precision :: mass = -1
        integer :: id(3) = 0
    end type
    type(particle), asynchronous :: particles(3)
    integer, asynchronous :: a(4, 3)
    integer(MPI_ADDRESS_KIND) :: position = 0
    character :: packed(4)
    type(MPI_Request) :: requests(2)
    integer :: rank, code = -1

    call MPI_Init()
    a = 0
    call MPI_Irecv(particles%id(2), 3, MPI_INTEGER, 0, 0, MPI_COMM_SELF, requests(1))
    call MPI_Irecv(a(4:1:-3, ::2), 4, MPI_INTEGER, 0, 0, MPI_COMM_SELF, requests(2), code)
    call MPI_Send([7, 8, 9], 3, MPI_INTEGER, 0, 0, MPI_COMM_SELF)
    call MPI_Send([1, 2, 3, 4], 4, MPI_INTEGER, 0, 0, MPI_COMM_SELF)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
    call check(elements == 7 .and. code == MPI_SUCCESS, 'the profiler has seen both')
    call check(all(particles%id(2) == [7, 8, 9] .and. particles%id(3) == 0), 'one component')
    call check(all([a] == [2, 0, 0, 1, 0, 0, 0, 0, 4, 0, 0, 3]), 'a section')

    call MPI_Pack_external('external32', 65, 1, MPI_INTEGER, packed, 4_MPI_ADDRESS_KIND, position)
    call check(representation == 'external32' .and. packed(4) == 'A', 'a string and a scalar')
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Finalize()
    if (rank == 0) print '(a)', 'done'
contains
    include 'check.inc'
end program
