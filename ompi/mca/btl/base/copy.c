/* SPDX-License-Identifier: BSD-3-Clause */
#include "ompi/mca/btl/base/copy.h"

#include "opal/util/clock.h"

#include <stdatomic.h>
#include <string.h>

int ompi_streaming;

#if defined(__x86_64__)
#include <immintrin.h>

enum {
    ROUND_BYTES = 384 << 10 /* more than a lap of the ring */,
    ROUNDS_PER_TRIAL = 256,
};

/* The last rounds before a choice. A round after a change of way only warms the ring up. */
enum { TIME_CURRENT = 2, WARM_OTHER, TIME_OTHER };

__attribute__((target("avx2"))) static void stream(char *to, const char *from, size_t size)
{
    size_t done = 0;
    for (; done + sizeof(__m256i) <= size; done += sizeof(__m256i))
        _mm256_stream_si256((__m256i *)(to + done),
                            _mm256_loadu_si256((const __m256i *)(from + done)));
    memcpy(to + done, from + done, size - done);
    _mm_sfence();
}

static void end_round(struct ompi_copier *copier)
{
    unsigned round = copier->round++ % ROUNDS_PER_TRIAL;
    if (round == TIME_CURRENT || round == TIME_OTHER)
        copier->cost[copier->streaming] = (copier->time << 20) / copier->bytes;
    if (round == TIME_CURRENT)
        copier->streaming = !copier->streaming;
    if (round == TIME_OTHER)
        copier->streaming = copier->cost[true] < copier->cost[false];
    copier->bytes = 0;
    copier->time = 0;
}

void ompi_copy_to_shared(struct ompi_copier *copier, void *to, const void *from, size_t size)
{
    unsigned round = copier->round % ROUNDS_PER_TRIAL;
    bool timed = round == TIME_CURRENT || round == TIME_OTHER;
    bool streaming = ompi_streaming == OMPI_STREAMING_AUTO
                         ? copier->streaming
                         : ompi_streaming == OMPI_STREAMING_ALWAYS;
    uint64_t start = timed ? opal_now_ns() : 0;
    if (streaming && __builtin_cpu_supports("avx2"))
        stream(to, from, size);
    else
        memcpy(to, from, size);
    if (timed) {
        atomic_thread_fence(memory_order_seq_cst); /* the stores count when they are done */
        copier->time += opal_now_ns() - start;
    }
    copier->bytes += (uint32_t)size;
    if (copier->bytes >= ROUND_BYTES)
        end_round(copier);
}

#else

void ompi_copy_to_shared(struct ompi_copier *copier, void *to, const void *from, size_t size)
{
    memcpy(to, from, size);
}

#endif

void ompi_copy_from_shared(void *to, const void *from, size_t size)
{
    memcpy(to, from, size);
}
