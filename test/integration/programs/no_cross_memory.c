/* SPDX-License-Identifier: BSD-3-Clause */
/* Exchanges messages of all sizes in a process that is denied cross-memory calls. */
#include "test/support/pattern.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static void forbid_cross_memory(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_writev, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    CHECK_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    CHECK_EQ(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter), 0);
}

int main(void)
{
    enum { LARGEST = 4 << 20 };
    forbid_cross_memory();
    MPI_Init(NULL, NULL);
    int rank = rank_in(MPI_COMM_WORLD), ranks = size_of(MPI_COMM_WORLD);
    char *bytes = allocate(LARGEST, 1);
    for (int size = 1; size <= LARGEST; size *= 4) {
        fill_pattern(bytes, size, rank);
        MPI_Sendrecv_replace(bytes, size, MPI_BYTE, (rank + ranks - 1) % ranks, 0, MPI_ANY_SOURCE,
                             0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        check_pattern(bytes, size, (rank + 1) % ranks);
        MPI_Bcast(bytes, size, MPI_BYTE, 0, MPI_COMM_WORLD);
        check_pattern(bytes, size, 1 % ranks);
    }
    free(bytes);
    MPI_Finalize();
}
