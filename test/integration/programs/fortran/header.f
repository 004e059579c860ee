! SPDX-License-Identifier: BSD-3-Clause
! mpif.h in fixed form: special addresses, indices and the old calls.
      program header
      implicit none
      include 'mpif.h'
      integer e, rank, n, got, which, requests(2), key, copy, pair
      integer status(MPI_STATUS_SIZE), extent
      logical flag

      call MPI_Init(e)
      call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
      n = rank + 1
      call MPI_Allreduce(MPI_IN_PLACE, n, 1, MPI_INTEGER, MPI_SUM,
     &                   MPI_COMM_WORLD, e)
      call check(n == 3, 'MPI_IN_PLACE')

      requests(1) = MPI_REQUEST_NULL
      call MPI_Irecv(got, 1, MPI_INTEGER, 1 - rank, 7, MPI_COMM_WORLD,
     &               requests(2), e)
      call MPI_Send(rank, 1, MPI_INTEGER, 1 - rank, 7, MPI_COMM_WORLD,
     &              e)
      call MPI_Waitany(2, requests, which, status, e)
      call check(which == 2 .and. got == 1 - rank, 'an index from 1')
      call check(status(MPI_TAG) == 7, 'the status')
      call check(requests(2) == MPI_REQUEST_NULL, 'a freed request')
      call MPI_Waitany(2, requests, which, MPI_STATUS_IGNORE, e)
      call check(which == MPI_UNDEFINED, 'no index')
      call check(all(MPI_STATUS_IGNORE == 0), 'an ignored status')

      call MPI_Keyval_create(MPI_DUP_FN, MPI_NULL_DELETE_FN, key, 0, e)
      call MPI_Attr_put(MPI_COMM_WORLD, key, -5, e)
      call MPI_Comm_dup(MPI_COMM_WORLD, copy, e)
      call MPI_Attr_get(copy, key, n, flag, e)
      call check(flag .and. n == -5, 'an old attribute')

      call MPI_Type_hvector(2, 1, 12, MPI_INTEGER, pair, e)
      call MPI_Type_extent(pair, extent, e)
      call check(extent == 16, 'addresses as integers')
      call MPI_Type_free(pair, e)
      call check(MPI_Wtick() > 0 .and. MPI_Wtick() < 1, 'a function')
      call MPI_Finalize(e)
      if (rank == 0) print '(a)', 'done'
      contains
      include 'check.inc'
      end program
