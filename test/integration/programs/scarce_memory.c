/* SPDX-License-Identifier: BSD-3-Clause */
/* A library to preload, which makes one process run out of memory.
 *
 *     SCARCE_IN       the name of the process; of several ranks, only rank 0 is hit
 *     SCARCE_AT       N: the Nth allocation fails, counting only the first from each call stack
 *     SCARCE_LASTING  if set, so do all later ones
 *     SCARCE_STACK    a file for that stack. It is not made if the process ends before the Nth
 */
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_FRAMES = 48, TELLING_FRAMES = 7, MOST_STACKS = 1 << 16, OPENSSL_STACKS = 20 };

static long countdown; /* 0 in other processes */
static bool lasting, exhausted;
static const char *stack_file;
static _Thread_local __attribute__((tls_model("initial-exec"))) bool inside;

__attribute__((constructor)) static void arm(void)
{
    const char *name = getenv("SCARCE_IN"), *rank = getenv("OMPI_COMM_WORLD_RANK");
    const char *number = getenv("SCARCE_AT");
    if (!name || !number || strcmp(name, program_invocation_short_name) != 0 ||
        (rank && *rank != '0'))
        return;
    backtrace(&(void *){0}, 1); /* its first call allocates */
    lasting = getenv("SCARCE_LASTING");
    stack_file = getenv("SCARCE_STACK");
    countdown = strtol(number, NULL, 10);
}

static bool is_new(void *const *frames, int count)
{
    static uintptr_t seen[MOST_STACKS];
    uintptr_t hash = 1;
    for (int i = 0; i < count && i < TELLING_FRAMES; i++)
        hash = (hash ^ (uintptr_t)frames[i]) * 0x9e3779b97f4a7c15;
    size_t slot = (hash >> 32) % MOST_STACKS;
    while (seen[slot] && seen[slot] != hash)
        slot = (slot + 1) % MOST_STACKS;
    bool fresh = !seen[slot];
    seen[slot] = hash;
    return fresh;
}

/* hwloc's discovery of the machine does not survive a failure, so room is made sure of first.
 * OpenSSL has thousands of stacks that all end in one allocator, so only its first ones count.
 */
static bool is_spared(void *const *frames, int count)
{
    static int in_openssl;
    Dl_info info;
    for (int i = 0; i < count; i++) {
        if (!dladdr(frames[i], &info))
            continue;
        if (info.dli_sname && !strcmp(info.dli_sname, "opal_topo_get"))
            return true;
        if (strstr(info.dli_fname, "libcrypto"))
            return ++in_openssl > OPENSSL_STACKS;
    }
    return false;
}

static bool is_the_one(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    void *frames[MOST_FRAMES];
    int count = backtrace(frames, MOST_FRAMES);
    pthread_mutex_lock(&lock);
    bool fresh = is_new(frames, count);
    pthread_mutex_unlock(&lock);
    if (!fresh || is_spared(frames, count) ||
        __atomic_sub_fetch(&countdown, 1, __ATOMIC_SEQ_CST) != 0)
        return false;
    int fd = open(stack_file, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    backtrace_symbols_fd(frames, count, fd);
    close(fd);
    exhausted = lasting;
    return true;
}

static bool fails(void)
{
    if (inside)
        return false;
    inside = true;
    bool failed = exhausted || (countdown > 0 && is_the_one());
    inside = false;
    if (failed)
        errno = ENOMEM;
    return failed;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): glibc's own allocator
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t nmemb, size_t size);
void *__libc_realloc(void *ptr, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

void *malloc(size_t size)
{
    return fails() ? NULL : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
    return fails() ? NULL : __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    return size && fails() ? NULL : __libc_realloc(ptr, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return fails() ? NULL : __libc_memalign(alignment, size);
}

int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    return (*memptr = aligned_alloc(alignment, size)) ? 0 : ENOMEM;
}
