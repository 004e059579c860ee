! SPDX-License-Identifier: BSD-3-Clause
! The call path of mpi_f08, on two ranks. It is run, and answers, as harness.h describes.
program fortran
    use mpi_f08
    implicit none
    integer, parameter :: window = 64, batch = 200
    type(MPI_Comm), parameter :: world = MPI_COMM_WORLD
    double precision, allocatable, asynchronous :: values(:, :)
    double precision :: seconds, turn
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
        if (index(word, 'f08_pingpong:') == 1) call measure(.false.)
        if (index(word, 'f08_stream:') == 1) call measure(.true.)
    end do
    call MPI_Finalize()
contains
    ! The first batch warms up.
    subroutine measure(streaming)
        logical, intent(in) :: streaming
        double precision :: start, elapsed
        integer :: batches, j
        turn = 0
        start = MPI_Wtime()
        do batches = 0, huge(0) - 1
            if (batches == 1) start = MPI_Wtime()
            do j = 1, batch
                turn = turn + 1
                if (streaming) call stream
                if (.not. streaming) call pingpong
            end do
            elapsed = MPI_Wtime() - start
            call MPI_Bcast(elapsed, 1, MPI_DOUBLE_PRECISION, 0, world)
            if (batches > 0 .and. elapsed > seconds) exit
        end do
        if (rank == 0) print '(2a, 1x, es11.5)', 'result ', trim(word), &
            elapsed * 1d6 / batches / batch / merge(window, 2, streaming)
    end subroutine

    subroutine check(received)
        double precision, intent(in) :: received(:, :)
        if (any(received /= turn)) error stop 'failure: WRONG DATA'
    end subroutine

    subroutine pingpong
        integer :: sender
        do sender = 0, 1
            if (rank == sender) then
                values(:, 1) = turn
                call MPI_Send(values(:, 1), length, MPI_DOUBLE_PRECISION, 1 - rank, 0, world)
            else
                call MPI_Recv(values(:, 2), length, MPI_DOUBLE_PRECISION, 1 - rank, 0, world, &
                              MPI_STATUS_IGNORE)
                call check(values(:, 2:2))
            end if
        end do
    end subroutine

    subroutine stream
        type(MPI_Request) :: requests(window)
        integer :: j
        if (rank == 0) values = turn
        do j = 1, window
            if (rank == 0) then
                call MPI_Isend(values(:, j), length, MPI_DOUBLE_PRECISION, 1, 0, world, requests(j))
            else
                call MPI_Irecv(values(:, j), length, MPI_DOUBLE_PRECISION, 0, 0, world, requests(j))
            end if
        end do
        call MPI_Waitall(window, requests, MPI_STATUSES_IGNORE)
        call check(values)
        call MPI_Barrier(world)
    end subroutine
end program
