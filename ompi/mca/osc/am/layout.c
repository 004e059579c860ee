/* SPDX-License-Identifier: BSD-3-Clause */
/* Carrying a datatype's loops to a target: as one block, in the order of a walk. */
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

/* The next count items of a layout, or NULL if it has too few. */
static void *take(struct layout *layout, size_t *used, int64_t count, size_t size)
{
    if (count < 1 || (size_t)count > (layout->size - *used) / size)
        return NULL;
    *used += (size_t)count * size;
    return layout->bytes + *used - (size_t)count * size;
}

/* The same walk as pull_in(). */
static bool relocate(struct ompi_loop *loop, struct layout *layout, size_t *used)
{
    if (loop->places && !(loop->places = take(layout, used, loop->turns, sizeof *loop->places)))
        return false;
    if (!loop->body)
        return true;
    struct ompi_loop *body = take(layout, used, loop->parts, sizeof *body);
    loop->body = body;
    for (int64_t i = 0; body && i < loop->parts; i++)
        if (!relocate(&body[i], layout, used))
            return false;
    return body;
}

bool am_layout_unpack(struct layout *layout)
{
    size_t used = 0;
    struct head *head = take(layout, &used, 1, sizeof *head);
    if (!head || !relocate(&head->loop, layout, &used))
        return false;
    layout->type = (struct ompi_datatype){.size = head->size,
                                          .extent = head->extent,
                                          .true_lb = head->true_lb,
                                          .true_extent = head->true_extent,
                                          .loop = head->loop};
    return true;
}
