/* SPDX-License-Identifier: BSD-3-Clause */
#include "ompi/mca/btl/base/copy.h"

#include "opal/util/clock.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

int ompi_streaming;

enum way { BY_LIBRARY, BY_VECTORS, BY_STREAMING };

enum {
    SHORT_CHUNK = 8 << 10,   /* too short to time */
    ROUND_BYTES = 320 << 10, /* more than a lap of the ring */
    ROUNDS = 1024,           /* from one trial to the next */
    WRITER_TRIAL = 4,        /* the rounds at which trials start */
    READER_TRIAL = 12,
};

#if defined(__x86_64__)
#include <immintrin.h>
#include <sys/platform/x86.h>

static bool has_choice(void)
{
    return CPU_FEATURE_ACTIVE(AVX2);
}

__attribute__((target("avx2"))) static void copy_vectors(char *to, const char *from, size_t size,
                                                         bool streaming)
{
    size_t done = 0;
    for (; done + sizeof(__m256i) <= size; done += sizeof(__m256i)) {
        __m256i vector = _mm256_loadu_si256((const __m256i *)(from + done));
        if (streaming)
            _mm256_stream_si256((__m256i *)(to + done), vector);
        else
            _mm256_storeu_si256((__m256i *)(to + done), vector);
    }
    memcpy(to + done, from + done, size - done);
    if (streaming)
        _mm_sfence();
}

#else

static bool has_choice(void)
{
    return false;
}

static void copy_vectors(char *to, const char *from, size_t size, bool streaming)
{
    memcpy(to, from, size);
}

#endif

static void copy_by(enum way way, void *to, const void *from, size_t size)
{
    if (way == BY_LIBRARY)
        memcpy(to, from, size);
    else
        copy_vectors(to, from, size, way == BY_STREAMING);
}

/* What a copy costs the other side is not seen here, so a way must be clearly better than a plainer
 * one.
 */
static void copy_timed(struct ompi_copier *copier, void *to, const void *from, size_t size)
{
    uint64_t start = opal_now_ns();
    copy_by(copier->way, to, from, size);
    atomic_thread_fence(memory_order_seq_cst); /* the stores count when they are done */
    uint64_t cost = ((opal_now_ns() - start) << 16) / size * (4 + copier->way);
    copier->costs[copier->timed++] = (uint32_t)OPAL_MIN(cost, UINT32_MAX);
}

static int ascending(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

/* By its median chunk: an interrupt spoils some, and others happen to find their lines at hand. */
static void judge_way(struct ompi_copier *copier)
{
    qsort(copier->costs, copier->timed, sizeof *copier->costs, ascending);
    uint32_t cost = copier->costs[copier->timed / 2];
    if (copier->way == BY_LIBRARY || cost < copier->best_cost) {
        copier->best_cost = cost;
        copier->best_way = copier->way;
    }
    copier->timed = 0;
}

/* A trial gives each way two rounds: one to put the ring in its state, and one that is timed. */
static void copy_adaptively(struct ompi_copier *copier, unsigned first_round, enum way last_way,
                            void *to, const void *from, size_t size)
{
    unsigned step = copier->round % ROUNDS - first_round;
    bool trying = step / 2 <= last_way;
    copier->way = trying ? step / 2 : copier->best_way;
    if (trying && step % 2 && copier->timed < OMPI_COPIER_SAMPLES)
        copy_timed(copier, to, from, size);
    else
        copy_by(copier->way, to, from, size);

    copier->bytes += (uint32_t)size;
    if (copier->bytes < ROUND_BYTES)
        return;
    if (copier->timed)
        judge_way(copier);
    copier->bytes = 0;
    copier->round++;
}

void ompi_copy_to_shared(struct ompi_copier *copier, void *to, const void *from, size_t size)
{
    if (size < SHORT_CHUNK || !has_choice())
        memcpy(to, from, size);
    else if (ompi_streaming == OMPI_STREAMING_ALWAYS)
        copy_by(BY_STREAMING, to, from, size);
    else
        copy_adaptively(copier, WRITER_TRIAL,
                        ompi_streaming == OMPI_STREAMING_NEVER ? BY_VECTORS : BY_STREAMING, to,
                        from, size);
}

void ompi_copy_from_shared(void *to, const void *from, size_t size)
{
    static struct ompi_copier reader;
    if (size < SHORT_CHUNK || !has_choice())
        memcpy(to, from, size);
    else
        copy_adaptively(&reader, READER_TRIAL, BY_VECTORS, to, from, size);
}
