! SPDX-License-Identifier: BSD-3-Clause
      subroutine check(holds, what)
      logical, intent(in) :: holds
      character(len=*), intent(in) :: what
      if (holds) return
      print *, 'failed: ', what
      error stop 1
      end subroutine
