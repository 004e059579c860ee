/* SPDX-License-Identifier: BSD-3-Clause */
#include "ompi/datatype/shape.h"

#include "ompi/datatype/recipe.h"

/* A table of places is so much quicker than a list of loops that it is kept unless joining the
 * runs that touch leaves this many times fewer.
 */
enum { JOINING_GAIN = 4 };

static int64_t sum(struct ompi_build *build, int64_t a, int64_t b)
{
    if (OPAL_UNLIKELY(__builtin_add_overflow(a, b, &a)))
        build->overflow = true;
    return a;
}

static int64_t difference(struct ompi_build *build, int64_t a, int64_t b)
{
    if (OPAL_UNLIKELY(__builtin_sub_overflow(a, b, &a)))
        build->overflow = true;
    return a;
}

static bool failed(const struct ompi_build *build)
{
    return build->overflow || build->no_memory;
}

static void *allocate(struct ompi_build *build, int64_t count, size_t size)
{
    void *memory = ompi_recipe_allocate(build->type->recipe, count, size);
    build->no_memory |= !memory;
    return memory;
}

static const struct ompi_loop *store(struct ompi_build *build, const struct ompi_loop *loop)
{
    struct ompi_loop *copy = allocate(build, 1, sizeof *copy);
    if (copy)
        *copy = *loop;
    return copy;
}

struct ompi_shape ompi_shape_of(const struct ompi_datatype *type)
{
    return (struct ompi_shape){
        .size = type->size,
        .elements = type->elements,
        .external_size = type->external_size,
        .lb = type->lb,
        .ub = type->lb + type->extent,
        .true_lb = type->true_lb,
        .true_ub = type->true_lb + type->true_extent,
        .bounds = type->bounds,
        .alignment = type->alignment,
        .basic = type->basic,
        .loop = type->loop,
        .stored = &type->loop,
    };
}

/* A loop of one turn, which does all that inner does. stored is a lasting copy of it, or NULL. */
static struct ompi_loop enclose(struct ompi_build *build, const struct ompi_loop *inner,
                                const struct ompi_loop *stored)
{
    if (inner->turns == 1)
        return *inner;
    return (struct ompi_loop){
        .turns = 1,
        .size = inner->turns * inner->size,
        .body = stored ? stored : store(build, inner),
        .parts = 1,
    };
}

static inline void repeat_loop(struct ompi_build *build, struct ompi_loop *loop,
                               const struct ompi_loop *stored, int64_t turns, int64_t stride)
{
    if (ompi_loop_fold(loop, turns, stride))
        return;
    *loop = enclose(build, loop, stored);
    loop->turns = turns;
    loop->stride = stride;
}

static void join_bounds(struct ompi_shape *whole, unsigned bounds, int64_t lb, int64_t ub)
{
    if (bounds & OMPI_LOWER_BOUND)
        whole->lb = whole->bounds & OMPI_LOWER_BOUND ? OPAL_MIN(whole->lb, lb) : lb;
    if (bounds & OMPI_UPPER_BOUND)
        whole->ub = whole->bounds & OMPI_UPPER_BOUND ? OPAL_MAX(whole->ub, ub) : ub;
    whole->bounds |= bounds;
}

static void join_true_bounds(struct ompi_shape *whole, int64_t lb, int64_t ub)
{
    whole->true_lb = whole->size ? OPAL_MIN(whole->true_lb, lb) : lb;
    whole->true_ub = whole->size ? OPAL_MAX(whole->true_ub, ub) : ub;
}

/* Count the copies of part into whole. If they hold data, describe it in *loop and return true. */
static bool add_copies(struct ompi_build *build, struct ompi_shape *whole,
                       const struct ompi_shape *part, const struct ompi_copies *copies,
                       struct ompi_loop *loop)
{
    int64_t count = copies->count;
    if (!count || (!part->size && !part->bounds))
        return false;
    int64_t reach = ompi_build_product(build, count - 1, copies->stride);
    int64_t lowest = sum(build, copies->first, OPAL_MIN(reach, 0));
    int64_t highest = sum(build, copies->first, OPAL_MAX(reach, 0));
    if (part->bounds)
        join_bounds(whole, part->bounds, sum(build, part->lb, lowest),
                    sum(build, part->ub, highest));
    if (!part->size)
        return false;

    join_true_bounds(whole, sum(build, part->true_lb, lowest), sum(build, part->true_ub, highest));
    if (!(whole->bounds & OMPI_UPPER_BOUND)) {
        int64_t ub = sum(build, part->ub, highest);
        whole->ub = whole->size ? OPAL_MAX(whole->ub, ub) : ub;
    }
    whole->basic = !whole->size || whole->basic == part->basic ? part->basic : NULL;
    whole->alignment = OPAL_MAX(whole->alignment, part->alignment);
    whole->size = sum(build, whole->size, ompi_build_product(build, count, part->size));
    if (failed(build))
        return false;
    /* Neither of these is more than the size. */
    whole->elements += count * part->elements;
    whole->external_size += count * part->external_size;

    *loop = part->loop;
    repeat_loop(build, loop, part->stored, count, copies->stride);
    loop->offset = sum(build, loop->offset, copies->first);
    return true;
}

void ompi_shape_repeat(struct ompi_build *build, struct ompi_shape *shape,
                       struct ompi_copies copies)
{
    struct ompi_shape part = *shape;
    *shape = (struct ompi_shape){0};
    add_copies(build, shape, &part, &copies, &shape->loop);
}

void ompi_shape_resize(struct ompi_build *build, struct ompi_shape *shape, int64_t lb,
                       int64_t extent)
{
    shape->lb = lb;
    shape->ub = sum(build, lb, extent);
    shape->bounds = OMPI_LOWER_BOUND | OMPI_UPPER_BOUND;
}

struct ompi_shape_list ompi_shape_list_begin(struct ompi_build *build, int64_t capacity)
{
    struct ompi_loop *parts = ompi_draft_create(capacity, sizeof *parts);
    build->no_memory |= !parts;
    return (struct ompi_shape_list){.parts = parts};
}

static bool touches(const struct ompi_loop *run, const struct ompi_loop *next)
{
    return ompi_loop_is_run(run) && ompi_loop_is_run(next) &&
           run->offset + run->size == next->offset;
}

void ompi_shape_list_add(struct ompi_build *build, struct ompi_shape_list *list,
                         const struct ompi_shape *shape, const struct ompi_copies *copies)
{
    int64_t start = list->whole.size;
    if (failed(build) || !add_copies(build, &list->whole, shape, copies, &list->parts[list->count]))
        return;
    struct ompi_loop *part = &list->parts[list->count++];
    part->start = start;
    list->touching += start && touches(part - 1, part);
}

static bool differ_only_in_offset(const struct ompi_loop *a, const struct ompi_loop *b)
{
    return a->size == b->size && a->turns == b->turns && a->body == b->body &&
           (a->turns == 1 || (a->stride == b->stride && a->places == b->places));
}

static bool are_turns_of_one_loop(const struct ompi_shape_list *list)
{
    for (int64_t i = 1; i < list->count; i++)
        if (!differ_only_in_offset(&list->parts[0], &list->parts[i]))
            return false;
    return list->count > 1 && (list->count - list->touching) * JOINING_GAIN > list->count;
}

static struct ompi_loop join_as_turns(struct ompi_build *build, const struct ompi_loop *parts,
                                      int64_t count)
{
    struct ompi_loop loop = parts[0];
    int64_t stride = difference(build, parts[1].offset, parts[0].offset), even = 2;
    while (even < count && difference(build, parts[even].offset, parts[even - 1].offset) == stride)
        even++;
    if (even == count) {
        repeat_loop(build, &loop, NULL, count, stride);
        return loop;
    }
    int64_t *places = allocate(build, count, sizeof *places);
    for (int64_t i = 0; places && i < count; i++)
        places[i] = difference(build, parts[i].offset, parts[0].offset);
    loop = enclose(build, &loop, NULL);
    loop.turns = count;
    loop.places = places;
    return loop;
}

static void join_touching(struct ompi_shape_list *list)
{
    struct ompi_loop *parts = list->parts;
    int64_t kept = 1;
    for (int64_t i = 1; i < list->count; i++)
        if (touches(&parts[kept - 1], &parts[i]))
            parts[kept - 1].size += parts[i].size;
        else if (kept++ != i)
            parts[kept - 1] = parts[i];
    list->count = kept;
    list->touching = 0;
}

static struct ompi_loop join_loops(struct ompi_build *build, struct ompi_shape_list *list)
{
    if (list->touching && !are_turns_of_one_loop(list))
        join_touching(list);
    if (list->count == 1)
        return list->parts[0];
    if (are_turns_of_one_loop(list))
        return join_as_turns(build, list->parts, list->count);
    return (struct ompi_loop){
        .turns = 1, .size = list->whole.size, .body = list->parts, .parts = list->count};
}

struct ompi_shape ompi_shape_list_end(struct ompi_build *build, struct ompi_shape_list *list)
{
    if (list->count && !failed(build))
        list->whole.loop = join_loops(build, list);
    if (list->whole.loop.body == list->parts)
        ompi_recipe_keep(build->type->recipe, list->parts);
    else
        ompi_draft_destroy(list->parts);
    return list->whole;
}

struct ompi_shape ompi_shape_of_runs(struct ompi_build *build, struct ompi_runs runs)
{
    struct ompi_shape_list list = ompi_shape_list_begin(build, runs.count);
    struct ompi_loop *part = list.parts;
    int64_t each = runs.type->size, origin = runs.type->true_lb;
    int64_t lowest = INT64_MAX, highest = INT64_MIN, total = 0, end = 0, touching = 0;
    for (int64_t i = 0; part && i < runs.count; i++) {
        int64_t length = ompi_counts_at(runs.lengths, runs.one_length ? 0 : i);
        if (!length)
            continue;
        int64_t size = ompi_build_product(build, length, each);
        int64_t first = ompi_build_product(build, ompi_counts_at(runs.displacements, i), runs.unit);
        *part++ = (struct ompi_loop){
            .offset = sum(build, origin, first), .turns = 1, .size = size, .start = total};
        touching += first == end && total;
        end = sum(build, first, size);
        total = sum(build, total, size);
        lowest = OPAL_MIN(lowest, first);
        highest = OPAL_MAX(highest, end);
    }
    if (total && !failed(build)) {
        /* As if all elements lay at the lowest place, but for the upper bounds. */
        list.whole = ompi_shape_of(runs.type);
        ompi_shape_repeat(build, &list.whole, (struct ompi_copies){total / each, 0, lowest});
        list.whole.true_ub = sum(build, origin, highest);
        list.whole.ub = sum(build, runs.type->lb, highest);
        list.count = part - list.parts;
        list.touching = touching;
    }
    return ompi_shape_list_end(build, &list);
}

static int64_t lb_of(const struct ompi_shape *shape)
{
    if (shape->bounds != OMPI_UPPER_BOUND)
        return shape->bounds ? shape->lb : shape->true_lb;
    return shape->size ? OPAL_MIN(shape->true_lb, shape->ub) : shape->ub;
}

/* Without an explicit upper bound, it is rounded up to the strictest alignment of the data. */
static int64_t extent_of(struct ompi_build *build, const struct ompi_shape *shape, int64_t lb)
{
    if (shape->bounds & OMPI_UPPER_BOUND)
        return difference(build, shape->ub, lb);
    if (!shape->size || shape->ub < lb)
        return 0;
    int64_t extent = difference(build, shape->ub, lb);
    extent = sum(build, extent, (int64_t)(-(uint64_t)extent % shape->alignment));
    sum(build, lb, extent); /* the upper bound must fit too */
    return extent;
}

int ompi_shape_finish(struct ompi_build *build, const struct ompi_shape *shape)
{
    struct ompi_datatype *type = build->type;
    type->size = shape->size;
    type->elements = shape->elements;
    type->external_size = shape->external_size;
    type->bounds = shape->bounds;
    type->alignment = OPAL_MAX(shape->alignment, 1);
    type->basic = shape->basic;
    type->loop = shape->loop;
    type->true_lb = shape->true_lb;
    type->true_extent = difference(build, shape->true_ub, shape->true_lb);
    type->lb = lb_of(shape);
    type->extent = extent_of(build, shape, type->lb);
    type->dense = !type->size || (ompi_loop_is_run(&type->loop) && type->extent == type->size);

    if (build->overflow)
        return opal_fail(MPI_ERR_VALUE_TOO_LARGE,
                         "the new datatype's size or bounds do not fit in 64 bits");
    return build->no_memory ? opal_fail_memory() : MPI_SUCCESS;
}
