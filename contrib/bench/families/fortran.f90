! SPDX-License-Identifier: BSD-3-Clause
! The call paths of the three Fortran bindings, on two ranks. It is run, and answers, as harness.h
! describes.
program fortran
    use mpi_f08
    implicit none
    integer, parameter :: window = 64
    type(MPI_Comm), parameter :: world = MPI_COMM_WORLD
    type(MPI_Datatype), parameter :: double = MPI_DOUBLE_PRECISION
    double precision, allocatable, asynchronous :: values(:, :)
    double precision :: seconds, turn
    type(MPI_Win) :: win
    character(len=80) :: word
    integer :: rank, length, i

    call MPI_Init()
    call MPI_Comm_rank(world, rank)
    call get_command_argument(1, word)
    read (word, *) seconds
    do i = 2, command_argument_count()
        call get_command_argument(i, word)
        read (word(index(word, ':') + 1:index(word, ':', back=.true.) - 1), *) length
        length = length / 8
        values = reshape([0d0], [length, window], pad=[0d0])
        select case (word(:index(word, ':') - 1))
        case ('f08_pingpong'); call measure(pingpong, 2)
        case ('f08_stream'); call measure(stream, window)
        case ('f08_allreduce'); call measure(allreduce, 1)
        case ('f08_section'); call measure(section, 1)
        case ('f08_section_allreduce'); call measure(section_allreduce, 1)
        case ('f08_put'); call measure_puts
        case ('mpi_halo'); call measure(halo, 1)
        case ('mpif_allreduce'); call measure(included_allreduce, 1)
        case default; error stop 'failure: no such case'
        end select
    end do
    call MPI_Finalize()
contains
    ! Batches double until one takes a fair share of the time. The result is from the last.
    subroutine measure(step, operations)
        interface
            subroutine step
            end subroutine
        end interface
        integer, intent(in) :: operations
        double precision :: start, elapsed
        integer :: steps, j
        turn = 0
        steps = 1
        do
            start = MPI_Wtime()
            do j = 1, steps
                turn = turn + 1
                call step
            end do
            elapsed = MPI_Wtime() - start
            call MPI_Allreduce(MPI_IN_PLACE, elapsed, 1, double, MPI_MAX, world)
            if (steps > 4 .and. elapsed > seconds / 3) exit
            steps = 2 * steps
        end do
        if (rank == 0) print '(2a, 1x, es11.5)', 'result ', trim(word), &
            elapsed * 1d6 / steps / operations
    end subroutine

    subroutine check(received, expected)
        double precision, intent(in) :: received(:, :), expected
        if (any(received /= expected)) error stop 'failure: WRONG DATA'
    end subroutine

    subroutine pingpong
        integer :: sender
        do sender = 0, 1
            if (rank == sender) then
                values(:, 1) = turn
                call MPI_Send(values(:, 1), length, double, 1 - rank, 0, world)
            else
                call MPI_Recv(values(:, 2), length, double, 1 - rank, 0, world, MPI_STATUS_IGNORE)
                call check(values(:, 2:2), turn)
            end if
        end do
    end subroutine

    subroutine stream
        type(MPI_Request) :: requests(window)
        integer :: j
        if (rank == 0) values = turn
        do j = 1, window
            if (rank == 0) then
                call MPI_Isend(values(:, j), length, double, 1, 0, world, requests(j))
            else
                call MPI_Irecv(values(:, j), length, double, 0, 0, world, requests(j))
            end if
        end do
        call MPI_Waitall(window, requests, MPI_STATUSES_IGNORE)
        call check(values, turn)
        call MPI_Barrier(world)
    end subroutine

    subroutine allreduce
        values(:, 1) = turn
        call MPI_Allreduce(values(:, 1), values(:, 2), length, double, MPI_SUM, world)
        call check(values(:, 2:2), 2 * turn)
    end subroutine

    ! The sections are every other value of two columns.
    subroutine section
        values(::2, 1:2) = turn
        call MPI_Sendrecv(values(::2, 1:2), length, double, 1 - rank, 0, values(::2, 3:4), length, &
                          double, 1 - rank, 0, world, MPI_STATUS_IGNORE)
        call check(values(::2, 3:4), turn)
    end subroutine

    subroutine section_allreduce
        values(::2, 1:2) = turn
        call MPI_Allreduce(values(::2, 1:2), values(::2, 3:4), length, double, MPI_SUM, world)
        call check(values(::2, 3:4), 2 * turn)
    end subroutine

    subroutine put
        values(:, 1) = turn
        call MPI_Put(values(:, 1), length, double, 1 - rank, 0_MPI_ADDRESS_KIND, length, double, win)
        call MPI_Win_flush(1 - rank, win)
    end subroutine

    subroutine measure_puts
        use, intrinsic :: iso_c_binding, only: c_ptr, c_f_pointer
        type(c_ptr) :: base
        double precision, pointer, asynchronous :: memory(:, :)
        call MPI_Win_allocate(8_MPI_ADDRESS_KIND * length, 8, MPI_INFO_NULL, world, base, win)
        call c_f_pointer(base, memory, [length, 1])
        call MPI_Win_lock_all(0, win)
        call measure(put, 1)
        call MPI_Win_sync(win)
        call check(memory, turn)
        call MPI_Win_unlock_all(win)
        call MPI_Win_free(win)
    end subroutine

    subroutine halo
        values(:, 1:2) = turn
        call exchange_with_module(values, length, 1 - rank)
        call check(values(:, 3:4), turn)
    end subroutine

    subroutine included_allreduce
        values(:, 1) = turn
        call sum_with_header(values, length)
        call check(values(:, 2:2), 2 * turn)
    end subroutine
end program

subroutine exchange_with_module(values, length, peer)
    use mpi
    implicit none
    integer :: length, peer, requests(4), side, ierror
    double precision :: values(length, 4)
    do side = 1, 2
        call MPI_Irecv(values(1, side + 2), length, MPI_DOUBLE_PRECISION, peer, side, &
                       MPI_COMM_WORLD, requests(side + 2), ierror)
        call MPI_Isend(values(1, side), length, MPI_DOUBLE_PRECISION, peer, side, MPI_COMM_WORLD, &
                       requests(side), ierror)
    end do
    call MPI_Waitall(4, requests, MPI_STATUSES_IGNORE, ierror)
end subroutine

subroutine sum_with_header(values, length)
    implicit none
    include 'mpif.h'
    integer :: length, ierror
    double precision :: values(length, 2)
    call MPI_Allreduce(values(1, 1), values(1, 2), length, MPI_DOUBLE_PRECISION, MPI_SUM, &
                       MPI_COMM_WORLD, ierror)
end subroutine
