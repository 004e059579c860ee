! SPDX-License-Identifier: BSD-3-Clause
! MPI_Sizeof, which needs a descriptor in both modules.
interface MPI_Sizeof
    subroutine MPI_Sizeof_f08ts(x, size, ierror) bind(C, name="MPI_Sizeof_f08ts")
        type(*), intent(in) :: x(..)
        integer, intent(out) :: size
        integer, optional, intent(out) :: ierror
    end subroutine
end interface
interface PMPI_Sizeof
    subroutine PMPI_Sizeof_f08ts(x, size, ierror) bind(C, name="PMPI_Sizeof_f08ts")
        type(*), intent(in) :: x(..)
        integer, intent(out) :: size
        integer, optional, intent(out) :: ierror
    end subroutine
end interface
