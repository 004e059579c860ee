! SPDX-License-Identifier: BSD-3-Clause
! Array sections in mpi_f08.
program sections
    use mpi_f08
    implicit none
    type(MPI_Comm), parameter :: world = MPI_COMM_WORLD
    integer :: rank, i
    interface
        subroutine start_in_c(request) bind(C)
            import
            type(MPI_Request) :: request
        end subroutine
        subroutine wait_in_c(request) bind(C)
            import
            type(MPI_Request) :: request
        end subroutine
    end interface

    call MPI_Init()
    call MPI_Comm_rank(world, rank)
    call check(MPI_SUBARRAYS_SUPPORTED, 'the promise')
    call every_count
    call other_datatypes
    call components
    call collectives
    call shared_section
    call driven_from_c
    call one_sided
    call refusals
    call MPI_Finalize()
    if (rank == 0) print '(a)', 'done'
contains
    include 'check.inc'

    subroutine every_count
        integer, asynchronous :: from(5, 4, 3), to(40, 2)
        integer :: expected(18), count, got
        type(MPI_Request) :: requests(2)
        type(MPI_Status) :: statuses(2)
        from = reshape([(i, i = 1, 60)], shape(from))
        expected = reshape(from(5:1:-2, 2:3, :), [18])
        do count = 0, 18
            to = 0
            call MPI_Irecv(to(::4, :), 20, MPI_INTEGER, 1 - rank, 0, world, requests(1))
            call MPI_Isend(from(5:1:-2, 2:3, :), int(count, MPI_COUNT_KIND), MPI_INTEGER, &
                           1 - rank, 0, world, requests(2))
            call MPI_Waitall(2, requests, statuses)
            call MPI_Get_count(statuses(1), MPI_INTEGER, got)
            call check(got == count .and. all(requests == MPI_REQUEST_NULL), 'the count')
            call check(all(pack(to(::4, :), to(::4, :) > 0) == expected(:count)), 'the elements')
            call check(sum(to) == sum(expected(:count)), 'the gaps')
        end do
    end subroutine

    subroutine other_datatypes
        integer :: a(12), b(2)
        complex :: z(4)
        real :: parts(3)
        type(MPI_Datatype) :: apart
        z = [(cmplx(i, -i), i = 1, 4)]
        call MPI_Sendrecv(z(::2), 3, MPI_REAL, 0, 0, parts, 3, MPI_REAL, 0, 0, MPI_COMM_SELF, &
                          MPI_STATUS_IGNORE)
        call check(all(nint(parts) == [1, -1, 3]), 'a datatype smaller than an element')
        a = [(i, i = 1, 12)]
        call MPI_Type_vector(2, 1, 2, MPI_INTEGER, apart)
        call MPI_Type_commit(apart)
        call MPI_Sendrecv(a(::3), 1, apart, 0, 0, b, 2, MPI_INTEGER, 0, 0, MPI_COMM_SELF, &
                          MPI_STATUS_IGNORE)
        call check(all(b == [1, 7]), 'a datatype that spans elements')
        call MPI_Type_free(apart)
    end subroutine

    subroutine components
        type :: particle
            double precision :: mass = -1
            integer :: id = 0
        end type
        type(particle), asynchronous :: particles(3)
        type(MPI_Request) :: request
        call MPI_Irecv(particles%id, 3, MPI_INTEGER, 0, 0, MPI_COMM_SELF, request)
        call MPI_Send([7, 8, 9], 3, MPI_INTEGER, 0, 0, MPI_COMM_SELF)
        call MPI_Wait(request, MPI_STATUS_IGNORE)
        call check(all(particles%id == [7, 8, 9] .and. particles%mass < 0), 'one component')
    end subroutine

    subroutine collectives
        integer, asynchronous :: a(6), b(9)
        type(MPI_Request) :: request
        integer :: round
        a = [(i, i = 1, 6)]
        b = 0
        call MPI_Allreduce(a(::2), b(::3), 3, MPI_INTEGER, MPI_SUM, world)
        call check(all(b == [2, 0, 0, 6, 0, 0, 10, 0, 0]), 'blocking')
        b = 0
        call MPI_Iallgather(a(2::4), 2, MPI_INTEGER, b(2::2), 2, MPI_INTEGER, world, request)
        call MPI_Wait(request, MPI_STATUS_IGNORE)
        call check(all(b == [0, 2, 0, 6, 0, 2, 0, 6, 0]), 'nonblocking')
        call MPI_Allreduce_init(MPI_IN_PLACE, a(::5), 2, MPI_INTEGER, MPI_SUM, world, &
                                MPI_INFO_NULL, request)
        do round = 1, 3
            a = round
            call MPI_Start(request)
            call MPI_Wait(request, MPI_STATUS_IGNORE)
            call check(all(a == round * [2, 1, 1, 1, 1, 2]), 'persistent')
        end do
        a = 0
        call MPI_Request_free(request)
        call check(all(a == 0), 'nothing comes back twice')
    end subroutine

    ! Two operations at once, each on every other element of one section.
    subroutine shared_section
        integer, asynchronous :: a(8)
        type(MPI_Datatype) :: apart(2)
        type(MPI_Request) :: requests(3)
        type(MPI_Status) :: statuses(3)
        logical :: cancelled
        a = 0
        do i = 1, 2
            call MPI_Type_indexed(2, [1, 1], [i - 1, i + 1], MPI_INTEGER, apart(i))
            call MPI_Type_commit(apart(i))
            call MPI_Irecv(a(::2), 1, apart(i), 0, i, MPI_COMM_SELF, requests(i))
        end do
        call MPI_Irecv(a(::2), 1, apart(1), 0, 3, MPI_COMM_SELF, requests(3))
        call MPI_Send([1, 3], 2, MPI_INTEGER, 0, 1, MPI_COMM_SELF)
        call MPI_Send([2, 4], 2, MPI_INTEGER, 0, 2, MPI_COMM_SELF)
        call MPI_Cancel(requests(3))
        call MPI_Waitall(3, requests, statuses)
        call MPI_Test_cancelled(statuses(3), cancelled)
        call check(all(a == [1, 0, 2, 0, 3, 0, 4, 0]), 'neither undoes the other')
        call check(all(statuses(:2)%MPI_TAG == [1, 2]) .and. cancelled, 'their statuses')
        call MPI_Type_free(apart(1))
        call MPI_Type_free(apart(2))
    end subroutine

    subroutine driven_from_c
        integer, asynchronous :: a(4), b(4)
        type(MPI_Request) :: request
        integer :: round
        a = [1, 2, 3, 4]
        b = 0
        call MPI_Iallreduce(a(::2), b(2::2), 2, MPI_INTEGER, MPI_SUM, world, request)
        call wait_in_c(request)
        call check(all(b == [0, 2, 0, 6]) .and. request == MPI_REQUEST_NULL, 'completed in C')
        call MPI_Allreduce_init(a(::2), b(2::2), 2, MPI_INTEGER, MPI_SUM, world, MPI_INFO_NULL, &
                                request)
        do round = 1, 3
            a = round
            call start_in_c(request)
            call wait_in_c(request)
            call check(all(b == round * [0, 2, 0, 2]), 'started and completed in C')
        end do
        call MPI_Request_free(request)
    end subroutine

    subroutine one_sided
        integer, asynchronous :: exposed(3), a(6)
        type(MPI_Win) :: win
        exposed = [1, 2, 3] + 10 * (1 - rank)
        a = 0
        call MPI_Win_create(exposed, 12_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, world, win)
        call MPI_Win_fence(0, win)
        call MPI_Get(a(::2), 3, MPI_INTEGER, 1 - rank, 0_MPI_ADDRESS_KIND, 3, MPI_INTEGER, win)
        call MPI_Win_fence(0, win)
        call MPI_F_sync_reg(a)
        call check(all(a(::2) == [1, 2, 3] + 10 * rank) .and. all(a(2::2) == 0), 'MPI_Get')
        call MPI_Win_free(win)
    end subroutine

    subroutine refusals
        integer :: a(6), code, class
        type(MPI_Win) :: win
        call MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN)
        call MPI_Recv(a(::2), 4, MPI_INTEGER, 0, 0, world, MPI_STATUS_IGNORE, code)
        call MPI_Error_class(code, class)
        call check(class == MPI_ERR_COUNT, 'a count past the section')
        call MPI_Win_create(a(::2), 12_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, world, win, code)
        call MPI_Error_class(code, class)
        call check(class == MPI_ERR_BUFFER, 'a window with gaps')
    end subroutine
end program
