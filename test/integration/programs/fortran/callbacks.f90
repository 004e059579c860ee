! SPDX-License-Identifier: BSD-3-Clause
! Callbacks in mpi_f08.
module given
    use mpi_f08
    use, intrinsic :: iso_c_binding
    implicit none
    integer(MPI_ADDRESS_KIND) :: discarded = 0
    integer :: heard = MPI_SUCCESS
    type(MPI_Comm) :: blamed
    type(MPI_Datatype) :: pair
contains
    include 'check.inc'

    subroutine add_pairs(invec, inoutvec, len, datatype)
        type(c_ptr), value :: invec, inoutvec
        integer :: len
        type(MPI_Datatype) :: datatype
        integer, pointer :: a(:), b(:)
        call check(datatype == pair, 'the datatype of an operation')
        call c_f_pointer(invec, a, [2 * len])
        call c_f_pointer(inoutvec, b, [2 * len])
        b = a + b
    end subroutine

    subroutine hear(comm, code)
        type(MPI_Comm) :: comm
        integer :: code
        blamed = comm
        call MPI_Error_class(code, heard)
    end subroutine

    subroutine add_state(comm, key, state, value, copy, keep, ierror)
        type(MPI_Comm) :: comm
        integer :: key, ierror
        integer(MPI_ADDRESS_KIND) :: state, value, copy
        logical :: keep
        copy = value + state
        keep = comm == MPI_COMM_WORLD
        ierror = MPI_SUCCESS
    end subroutine

    subroutine note_value(comm, key, value, state, ierror)
        type(MPI_Comm) :: comm
        integer :: key, ierror
        integer(MPI_ADDRESS_KIND) :: value, state
        discarded = value
        ierror = MPI_SUCCESS
    end subroutine

    subroutine query(state, status, ierror)
        integer(MPI_ADDRESS_KIND) :: state
        type(MPI_Status) :: status
        integer :: ierror
        status%MPI_TAG = int(state)
        ierror = MPI_SUCCESS
    end subroutine

    subroutine note_state(state, ierror)
        integer(MPI_ADDRESS_KIND) :: state
        integer :: ierror
        discarded = state
        ierror = MPI_SUCCESS
    end subroutine

    subroutine count_down(state, ierror)
        integer(MPI_ADDRESS_KIND) :: state
        integer :: ierror
        state = state - 1
        ierror = MPI_SUCCESS
    end subroutine

    subroutine cancel(state, complete, ierror)
        integer(MPI_ADDRESS_KIND) :: state
        logical :: complete
        integer :: ierror
        ierror = merge(MPI_ERR_OTHER, MPI_SUCCESS, complete)
    end subroutine

    subroutine add_on_writing(user, datatype, count, file, position, state, ierror)
        type(c_ptr), value :: user, file
        type(MPI_Datatype) :: datatype
        integer :: count, ierror
        integer(MPI_OFFSET_KIND) :: position
        integer(MPI_ADDRESS_KIND) :: state
        integer, pointer :: from(:), to(:)
        call c_f_pointer(user, from, [position + count])
        call c_f_pointer(file, to, [count])
        to = from(position + 1:) + int(state)
        ierror = MPI_SUCCESS
    end subroutine

    subroutine four_bytes(datatype, extent, state, ierror)
        type(MPI_Datatype) :: datatype
        integer(MPI_ADDRESS_KIND) :: extent, state
        integer :: ierror
        extent = 4
        ierror = merge(MPI_SUCCESS, MPI_ERR_TYPE, datatype == MPI_INTEGER)
    end subroutine
end module

program callbacks
    use given
    implicit none
    integer(MPI_ADDRESS_KIND), parameter :: state = 100
    integer(MPI_ADDRESS_KIND), volatile :: left = 3
    integer :: rank, key, code, both(2), as_array(MPI_STATUS_SIZE)
    type(MPI_Op) :: op
    type(MPI_Comm) :: copy
    type(MPI_Errhandler) :: handler
    type(MPI_Request) :: request
    type(MPI_Status) :: status
    type(MPI_File) :: file

    call MPI_Init()
    call PMPI_Comm_rank(MPI_COMM_WORLD, rank)

    call MPI_Type_contiguous(2, MPI_INTEGER, pair)
    call MPI_Type_commit(pair)
    call MPI_Op_create(add_pairs, .true., op)
    call MPI_Allreduce([rank, 5], both, 1, pair, op, MPI_COMM_WORLD)
    call check(all(both == [1, 10]), 'an operation')
    call MPI_Op_free(op)
    call MPI_Type_free(pair)

    call MPI_Comm_create_keyval(add_state, note_value, key, state)
    call MPI_Comm_set_attr(MPI_COMM_WORLD, key, 5_MPI_ADDRESS_KIND)
    call MPI_Comm_dup(MPI_COMM_WORLD, copy)
    call MPI_Comm_create_errhandler(hear, handler)
    call MPI_Comm_set_errhandler(copy, handler)
    call MPI_Errhandler_free(handler)
    call MPI_Send(rank, 1, MPI_INTEGER, 2, 0, copy, code)
    call check(blamed == copy .and. heard == MPI_ERR_RANK .and. code /= 0, 'an error handler')
    call MPI_Comm_free(copy)
    call check(discarded == 105 .and. copy /= blamed, 'attribute callbacks')

    call MPI_Grequest_start(query, note_state, cancel, state + 1, request)
    call MPI_Cancel(request)
    call MPI_Grequest_complete(request)
    call MPI_Wait(request, status)
    call MPI_Status_f082f(status, as_array)
    call check(as_array(MPI_TAG) == 101 .and. discarded == 101, 'a generalised request')
    call MPI_Grequest_start(query, count_down, cancel, left, request)
    call MPI_Grequest_complete(request)
    call MPI_Wait(request, status)
    call check(left == 2, 'a callback that changes its state')

    call MPI_Register_datarep('shifted', MPI_CONVERSION_FN_NULL, add_on_writing, four_bytes, state)
    call MPI_File_open(MPI_COMM_WORLD, 'data', MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, file)
    call MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL)
    call MPI_File_set_view(file, 8_MPI_OFFSET_KIND * rank, MPI_INTEGER, MPI_INTEGER, 'shifted', &
                           MPI_INFO_NULL)
    call MPI_File_write(file, [1, 2], 2, MPI_INTEGER, MPI_STATUS_IGNORE)
    call MPI_File_read_at(file, 0_MPI_OFFSET_KIND, both, 2, MPI_INTEGER, status)
    call check(all(both == [101, 102]), 'a data representation')
    call MPI_File_close(file)

    call MPI_Finalize()
    if (rank == 0) print '(a)', 'done'
end program
