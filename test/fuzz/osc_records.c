/* SPDX-License-Identifier: BSD-3-Clause */
/* The batches that reach a target of osc/am from two origins in turn, each after a byte that gives
 * its size in words. Layouts are unpacked, but not used, since what they say is taken on trust.
 */
#include "test/fuzz/refusal.h"

/* A refusal would end the process, and so frees nothing. The blocks are followed for that. */
static void release(void *block);
#define free release
// NOLINTBEGIN(bugprone-suspicious-include): the insides of a plugin
#include "ompi/mca/osc/am/check.c"
#include "ompi/mca/osc/am/layout.c"
#include "ompi/mca/osc/am/serve.c"
// NOLINTEND(bugprone-suspicious-include)
#undef free

enum { ORIGINS = 2, WINDOW_SIZE = 256, LARGEST_BLOCK = 1 << 16, MOST_BLOCKS = 64 };

static struct link links[ORIGINS];
static void *blocks[MOST_BLOCKS];
static size_t block_count;

int am_link(struct module *module, int rank, struct link **link)
{
    *link = &links[rank];
    return MPI_SUCCESS;
}

void *am_allocate(size_t size)
{
    if (size > LARGEST_BLOCK || block_count == MOST_BLOCKS)
        refuse(opal_fail_memory());
    return blocks[block_count++] = malloc(size);
}

static void release(void *block)
{
    for (size_t i = 0; i < block_count; i++)
        if (blocks[i] == block)
            blocks[i] = blocks[--block_count];
    free(block);
}

struct ompi_request *am_send(const struct link *link, enum tag tag, struct ompi_cursor data)
{
    static char message[LARGEST_BLOCK];
    ompi_cursor_pack(&data, message, ompi_cursor_left(&data));
    return NULL;
}

struct ompi_request *am_receive(const struct module *module, int rank, enum tag tag,
                                struct ompi_cursor data)
{
    ompi_cursor_unpack(&data, (char[WINDOW_SIZE]){0}, ompi_cursor_left(&data));
    return NULL;
}

static void avoid_layouts(char *records, size_t size)
{
    for (size_t at = 0; at + sizeof(struct record) <= size;) {
        struct record *record = (struct record *)(records + at);
        record->flags &= ~HAS_LAYOUT;
        at += am_record_size(record);
    }
}

static void serve_all(struct module *module, const char *input, size_t size)
{
    if (setjmp(refused))
        return;
    for (size_t done = 0, count = 0; done < size; count++) {
        MPI_Status status = {.MPI_SOURCE = (int)(count % ORIGINS)};
        size_t length = (uint8_t)input[done++] * sizeof(uint64_t);
        length = OPAL_MIN(length, size - done);
        memcpy(&module->inbox, input + done, length);
        avoid_layouts(module->inbox.records, length);
        done += length;
        ompi_status_set_bytes(&status, (int64_t)length);
        serve(module, &status);
    }
}

static void fuzz(char *input, size_t size)
{
    static char memory[WINDOW_SIZE];
    static struct module module;
    struct ompi_win_signals signals[ORIGINS] = {0};
    struct ompi_win win = {.flavor = MPI_WIN_FLAVOR_CREATE,
                           .parts = &(struct ompi_win_part){.size = sizeof memory},
                           .base = memory,
                           .signals = signals};
    module.win = &win;
    module.lock = 0;
    TAILQ_INIT(&module.lock_queue);
    for (int rank = 0; rank < ORIGINS; rank++) {
        links[rank] = (struct link){&module, rank};
        STAILQ_INIT(&links[rank].held);
    }
    serve_all(&module, input, size);
    while (block_count)
        release(blocks[0]);
    module.win = NULL;
}
