! SPDX-License-Identifier: BSD-3-Clause
! The mpi module: strings, addresses, arrays of handles, attributes shared with C, and spawning.
program with_module
    use mpi
    use, intrinsic :: iso_c_binding
    implicit none
    integer :: e, rank, parent

    call MPI_Init(e)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
    call MPI_Comm_get_parent(parent, e)
    if (parent == MPI_COMM_NULL) then
        call strings
        call addresses
        call arrays
        call attributes
        call spawn
        if (rank == 0) print '(a)', 'done'
    else
        call report_arguments
    end if
    call MPI_Finalize(e)
contains
    include 'check.inc'

    subroutine strings
        character(len=MPI_MAX_OBJECT_NAME) :: text
        integer :: info, length
        logical :: found
        call MPI_Comm_set_name(MPI_COMM_SELF, ' my own  ', e)
        text = repeat('x', len(text))
        call MPI_Comm_get_name(MPI_COMM_SELF, text, length, e)
        call check(text == ' my own' .and. length == 7, 'a name keeps leading blanks')
        call MPI_Info_create(info, e)
        call MPI_Info_set(info, ' key ', '  a value ', e)
        length = 3
        call MPI_Info_get_string(info, 'key', length, text, found, e)
        call check(found .and. text == 'a v' .and. length == 7, 'a length without the NUL')
        call MPI_Info_get_string(info, 'other', length, text, found, e)
        call check(.not. found .and. text == 'a v' .and. length == 7, 'results left alone')
        call MPI_Info_free(info, e)
        call check(info == MPI_INFO_NULL, 'a freed handle')
    end subroutine

    subroutine addresses
        integer(MPI_ADDRESS_KIND) :: address(1)
        integer, volatile :: n
        integer :: absolute, bytes
        type(c_ptr) :: memory
        integer, pointer :: first
        n = rank + 10
        call MPI_Get_address(n, address(1), e)
        call MPI_Type_create_struct(1, [1], address, [MPI_INTEGER], absolute, e)
        call MPI_Type_commit(absolute, e)
        call MPI_Bcast(MPI_BOTTOM, 1, absolute, 1, MPI_COMM_WORLD, e)
        call check(n == 11, 'MPI_BOTTOM')
        call MPI_Type_free(absolute, e)
        call MPI_Alloc_mem(8_MPI_ADDRESS_KIND, MPI_INFO_NULL, memory, e)
        call c_f_pointer(memory, first)
        first = 1
        call MPI_Free_mem(first, e)
        call MPI_Sizeof([(1d0, 0d0)], bytes, e)
        call check(bytes == 16, 'MPI_Sizeof')
    end subroutine

    subroutine arrays
        integer :: graph, both(2), in, out
        logical :: weighted
        both = [10 * rank, 10 * rank + 1]
        call MPI_Alltoallw(MPI_IN_PLACE, [0], [0], [0], both, [1, 1], [0, 4], &
                           [MPI_INTEGER, MPI_INTEGER], MPI_COMM_WORLD, e)
        call check(all(both == [rank, 10 + rank]), 'a datatype for each peer')
        call MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, [1 - rank], MPI_UNWEIGHTED, 1, &
                [1 - rank], MPI_UNWEIGHTED, MPI_INFO_NULL, .false., graph, e)
        call MPI_Dist_graph_neighbors_count(graph, in, out, weighted, e)
        call check(.not. weighted, 'MPI_UNWEIGHTED')
        call MPI_Neighbor_alltoallw(rank, [1], [0_MPI_ADDRESS_KIND], [MPI_INTEGER], in, [1], &
                                    [0_MPI_ADDRESS_KIND], [MPI_INTEGER], graph, e)
        call check(in == 1 - rank, 'a datatype for each neighbour')
    end subroutine

    subroutine attributes
        interface
            integer(c_int) function get_in_c(comm, key, value, flag) &
                    bind(C, name='MPI_Comm_get_attr')
                import
                integer(c_intptr_t), value :: comm
                integer(c_int), value :: key
                type(c_ptr) :: value
                integer(c_int) :: flag
            end function
        end interface
        integer(MPI_ADDRESS_KIND), parameter :: large = 2_MPI_ADDRESS_KIND**40
        integer(MPI_ADDRESS_KIND), pointer :: seen
        integer(MPI_ADDRESS_KIND) :: value
        type(c_ptr) :: address
        integer :: key, flag
        logical :: found
        call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, value, found, e)
        call check(found .and. value >= 32767 .and. value <= huge(0), 'a predefined attribute')
        call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, key, large, e)
        call MPI_Comm_set_attr(MPI_COMM_WORLD, key, large, e)
        e = get_in_c(int(MPI_COMM_WORLD, c_intptr_t), key, address, flag)
        call c_f_pointer(address, seen)
        call check(seen == large, 'C gets the address of the integer')
    end subroutine

    subroutine spawn
        character(len=4096) :: commands(2)
        character(len=12) :: words(2, 3), heard(2)
        integer :: children
        call get_command_argument(0, commands(1))
        commands(2) = commands(1)
        words(1, :) = [character(len=12) :: 'a', ' b c', '']
        words(2, :) = [character(len=12) :: 'd', '', '']
        call MPI_Comm_spawn_multiple(2, commands, words, [1, 1], [MPI_INFO_NULL, MPI_INFO_NULL], &
                                     0, MPI_COMM_WORLD, children, MPI_ERRCODES_IGNORE, e)
        call MPI_Allgather(words, 0, MPI_CHARACTER, heard, 12, MPI_CHARACTER, children, e)
        call check(heard(1) == 'a|b c' .and. heard(2) == 'd|', 'the arguments of children')
        call MPI_Comm_disconnect(children, e)
    end subroutine

    subroutine report_arguments
        character(len=12) :: first, second
        call get_command_argument(1, first)
        call get_command_argument(2, second)
        first = trim(first) // '|' // second
        call MPI_Allgather(first, 12, MPI_CHARACTER, second, 0, MPI_CHARACTER, parent, e)
        call MPI_Comm_disconnect(parent, e)
    end subroutine
end program
