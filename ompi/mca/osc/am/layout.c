/* SPDX-License-Identifier: BSD-3-Clause */
/* Carrying a datatype's loops to a target: as one block, with offsets in place of pointers. */
#include "ompi/mca/osc/am/am.h"

struct head {
    int64_t size, extent, true_lb, true_extent;
    struct ompi_loop loop;
};

static size_t size_of_places(const struct ompi_loop *loop)
{
    return loop->places ? (size_t)loop->turns * sizeof *loop->places : 0;
}

/* Of all that the loop points to. */
static size_t measure(const struct ompi_loop *loop)
{
    size_t size = size_of_places(loop);
    for (int64_t i = 0; loop->body && i < loop->parts; i++)
        size += sizeof *loop + measure(&loop->body[i]);
    return size;
}

static size_t append(char *block, size_t *used, const void *bytes, size_t size)
{
    memcpy(block + *used, bytes, size);
    return (*used += size) - size;
}

/* The loop is in the block, and what it points to is not yet. */
static void pull_in(struct ompi_loop *loop, char *block, size_t *used)
{
    if (loop->places)
        loop->places = (void *)append(block, used, loop->places, size_of_places(loop));
    if (!loop->body)
        return;
    size_t offset = append(block, used, loop->body, (size_t)loop->parts * sizeof *loop);
    loop->body = (void *)offset;
    for (int64_t i = 0; i < loop->parts; i++)
        pull_in((struct ompi_loop *)(block + offset) + i, block, used);
}

char *am_layout_pack(const struct ompi_datatype *type, size_t *size)
{
    struct head *head = am_allocate(sizeof *head + measure(&type->loop));
    *head = (struct head){type->size, type->extent, type->true_lb, type->true_extent, type->loop};
    *size = sizeof *head;
    pull_in(&head->loop, (char *)head, size);
    return (char *)head;
}

static void relocate(struct ompi_loop *loop, char *block)
{
    if (loop->places)
        loop->places = (int64_t *)(block + (uintptr_t)loop->places);
    if (!loop->body)
        return;
    struct ompi_loop *body = (struct ompi_loop *)(block + (uintptr_t)loop->body);
    loop->body = body;
    for (int64_t i = 0; i < loop->parts; i++)
        relocate(&body[i], block);
}

void am_layout_unpack(struct layout *layout)
{
    struct head head;
    memcpy(&head, layout->bytes, sizeof head);
    relocate(&head.loop, layout->bytes);
    layout->type = (struct ompi_datatype){.size = head.size,
                                          .extent = head.extent,
                                          .true_lb = head.true_lb,
                                          .true_extent = head.true_extent,
                                          .loop = head.loop};
}
