/* SPDX-License-Identifier: BSD-3-Clause */
/* Views, and the file pointers that move through them. */
#include "ompi/io/file.h"

#include "ompi/datatype/calls.h"
#include "ompi/mca/coll/coll.h"

#include <stdio.h>

void ompi_view_clear(struct ompi_view *view)
{
    ompi_datatype_release(view->etype);
    ompi_datatype_release(view->filetype);
    ompi_datatype_release(view->layout);
}

struct ompi_cursor ompi_view_cursor(const struct ompi_view *view, int64_t at, int64_t end,
                                    const char *image, int64_t offset)
{
    const struct ompi_datatype *layout = view->layout;
    int64_t shift = view->displacement - offset + (layout->dense ? layout->true_lb : 0);
    return (struct ompi_cursor){(char *)((uintptr_t)image + (uintptr_t)shift),
                                layout->dense ? NULL : layout, (size_t)end, (size_t)at};
}

size_t ompi_view_runs(const struct ompi_view *view, int64_t *at, int64_t end, struct ompi_run *runs,
                      size_t capacity)
{
    struct ompi_cursor stream = ompi_view_cursor(view, *at, end, NULL, 0);
    size_t count = ompi_cursor_list_runs(&stream, (size_t)(end - *at), runs, capacity);
    for (size_t i = 0; i < count; i++)
        runs[i].offset += (intptr_t)stream.base;
    *at = (int64_t)stream.offset;
    return count;
}

int64_t ompi_view_locate(const struct ompi_view *view, int64_t at)
{
    struct ompi_run run = {view->displacement};
    if (view->layout->size)
        ompi_view_runs(view, &at, at + 1, &run, 1);
    return run.offset;
}

int64_t ompi_view_search(const struct ompi_view *view, int64_t first, int64_t end, int64_t offset)
{
    while (first < end) {
        int64_t middle = first + (end - first) / 2;
        if (ompi_view_locate(view, middle) < offset)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

int ompi_view_check_range(const struct ompi_view *view, int64_t etypes, size_t size)
{
    const struct ompi_datatype *layout = view->layout;
    if (etypes < 0)
        return opal_fail(MPI_ERR_ARG, "the offset is %lld, which is negative", (long long)etypes);
    if (!layout->size)
        return size ? opal_fail(MPI_ERR_IO, "the view's filetype is empty") : OPAL_OK;
    double tiles = ((double)etypes * (double)view->unit + (double)size) / (double)layout->size + 1;
    if ((double)view->displacement + tiles * (double)OPAL_MAX(layout->extent, layout->size) >
        0x1p62)
        return opal_fail(MPI_ERR_ARG, "the offset is %lld, which is beyond any file",
                         (long long)etypes);
    return OPAL_OK;
}

/* What a walk over a filetype's runs has found. */
struct order {
    int64_t start, end; /* of the last run */
    bool decreases, overlaps;
};

/* Of evenly spaced turns, the first two and the last stand for all. */
static struct order follow(struct order order, const struct ompi_loop *loop, int64_t origin)
{
    for (int64_t turn = 0; turn < loop->turns; turn++) {
        turn = turn < 2 || loop->places ? turn : loop->turns - 1;
        int64_t place = origin + ompi_loop_place(loop, turn);
        if (!loop->body)
            order =
                (struct order){place, place + loop->size, order.decreases || place < order.start,
                               order.overlaps || place < order.end};
        for (int64_t i = 0; loop->body && i < loop->parts; i++)
            order = follow(order, &loop->body[i], place);
    }
    return order;
}

static int check_order(struct ompi_view *view, bool writable)
{
    const struct ompi_datatype *layout = view->layout;
    if (layout->size && layout->true_lb < 0)
        return opal_fail(MPI_ERR_IO, "filetype has a negative displacement");
    struct order order = {0};
    if (layout->size)
        order = follow(order, &layout->loop, 0);
    if (order.decreases)
        return opal_fail(MPI_ERR_IO, "the displacements of filetype decrease");
    if (order.overlaps && writable)
        return opal_fail(MPI_ERR_IO, "filetype overlaps itself, and the file is open for writing");
    view->ascending = !order.overlaps && layout->true_extent <= layout->extent;
    return OPAL_OK;
}

static int view_create(struct ompi_view *view, struct ompi_datatype *etype,
                       struct ompi_datatype *filetype, const char *datarep)
{
    struct ompi_datatype *unit;
    if (view->displacement < 0)
        return opal_fail(MPI_ERR_ARG, "disp is %lld, which is negative",
                         (long long)view->displacement);
    if (!etype->size || filetype->size % etype->size)
        return opal_fail(MPI_ERR_TYPE,
                         "filetype has %lld bytes, which are not whole etypes of %lld",
                         (long long)filetype->size, (long long)etype->size);
    int status = ompi_datarep_find(datarep, &view->datarep);
    if (status || (status = ompi_datarep_layout(view->datarep, etype, &unit)))
        return status;
    view->unit = unit->size;
    ompi_datatype_release(unit);
    if ((status = ompi_datarep_layout(view->datarep, filetype, &view->layout)))
        return status;
    ompi_datatype_retain(view->etype = etype);
    ompi_datatype_retain(view->filetype = filetype);
    snprintf(view->datarep_name, sizeof view->datarep_name, "%s", datarep);
    return OPAL_OK;
}

/* Collective. */
static int find_current_displacement(struct ompi_file *file, int64_t *displacement)
{
    int64_t position = 0;
    int status = ompi_barrier(file->comm, OMPI_BLOCKING);
    if (!status)
        status = ompi_shared_pointer_add(&file->shared, 0, &position);
    *displacement = ompi_view_locate(&file->view, position * file->view.unit);
    return status;
}

int ompi_file_set_view(struct ompi_file *file, MPI_Offset displacement, struct ompi_datatype *etype,
                       struct ompi_datatype *filetype, const char *datarep,
                       const struct ompi_info *hints)
{
    struct ompi_view view = OMPI_VIEW_OF_BYTES;
    view.displacement = displacement;
    ompi_file_settle(file);
    int status = OPAL_OK;
    if (file->mode & MPI_MODE_SEQUENTIAL && displacement == MPI_DISPLACEMENT_CURRENT)
        status = find_current_displacement(file, &view.displacement);
    if (!status)
        status = view_create(&view, etype, filetype, datarep);
    if (!status)
        status = check_order(&view, !(file->mode & MPI_MODE_RDONLY));
    if ((status = ompi_file_agree(file->comm, status))) {
        ompi_view_clear(&view);
        return status;
    }
    ompi_view_clear(&file->view);
    file->view = view;
    file->position = 0;
    ompi_shared_pointer_set(&file->shared, 0);
    status = ompi_file_review_views(file); /* which holds the others until that is set */
    return status ? status : ompi_file_set_info(file, hints);
}

static int hand_out(struct ompi_datatype *type, struct ompi_datatype **copy)
{
    *copy = type;
    return type->predefined
               ? OPAL_OK
               : ompi_datatype_construct(OMPI_RECIPE(DUP, &type->handle, 1, {0}), copy) ||
                     ompi_datatype_commit(*copy);
}

int ompi_file_get_view(const struct ompi_file *file, MPI_Offset *displacement,
                       struct ompi_datatype **etype, struct ompi_datatype **filetype, char *datarep)
{
    *displacement = file->view.displacement;
    snprintf(datarep, MPI_MAX_DATAREP_STRING, "%s", file->view.datarep_name);
    bool failed = hand_out(file->view.etype, etype) || hand_out(file->view.filetype, filetype);
    return failed ? opal_fail_memory() : OPAL_OK;
}

/* In etypes. A view has at most one tile for each extent of the file, and one more. */
static int find_end(const struct ompi_file *file, int64_t *end)
{
    const struct ompi_view *view = &file->view;
    MPI_Offset size = 0;
    int status = ompi_file_get_size(file, &size);
    int64_t bound = (size / OPAL_MAX(view->layout->extent, 1) + 1) * view->layout->size;
    *end = (ompi_view_search(view, 0, bound, size) + view->unit - 1) / view->unit;
    return status;
}

/* From *position, which is the current one. */
static int move(const struct ompi_file *file, MPI_Offset offset, int whence, int64_t *position)
{
    int64_t base = whence == MPI_SEEK_CUR ? *position : 0;
    int status = ompi_file_check_seekable(file);
    if (!status && whence == MPI_SEEK_END)
        status = find_end(file, &base);
    else if (!status && whence != MPI_SEEK_CUR && whence != MPI_SEEK_SET)
        status = opal_fail(MPI_ERR_ARG, "whence is %d, which is no MPI_SEEK_ constant", whence);
    if (!status && (__builtin_add_overflow(base, offset, &base) || base < 0))
        status = opal_fail(MPI_ERR_ARG, "offset is %lld, which leads out of the view",
                           (long long)offset);
    if (!status)
        *position = base;
    return status;
}

int ompi_file_seek(struct ompi_file *file, MPI_Offset offset, int whence)
{
    return move(file, offset, whence, &file->position);
}

int ompi_file_seek_shared(struct ompi_file *file, MPI_Offset offset, int whence)
{
    int64_t position;
    int status = ompi_barrier(file->comm, OMPI_BLOCKING);
    if (!status && file->comm->rank == 0 &&
        !(status = ompi_shared_pointer_add(&file->shared, 0, &position)) &&
        !(status = move(file, offset, whence, &position)))
        ompi_shared_pointer_set(&file->shared, position);
    return ompi_file_agree(file->comm, status);
}

int ompi_file_get_position(const struct ompi_file *file, MPI_Offset *offset)
{
    *offset = file->position;
    return ompi_file_check_seekable(file);
}

int ompi_file_get_position_shared(struct ompi_file *file, MPI_Offset *offset)
{
    int status = ompi_file_check_seekable(file);
    return status ? status : ompi_shared_pointer_add(&file->shared, 0, offset);
}

int ompi_file_get_byte_offset(const struct ompi_file *file, MPI_Offset offset, MPI_Offset *byte)
{
    int status = ompi_view_check_range(&file->view, offset, 0);
    if (!status)
        *byte = ompi_view_locate(&file->view, offset * file->view.unit);
    return status;
}
