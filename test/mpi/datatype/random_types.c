/* SPDX-License-Identifier: BSD-3-Clause */
/* Random nested datatypes agree with their typemaps. */
// run: ranks=1
#include "test/support/typemap.h"

static void check_bounds(const struct typemap *map)
{
    MPI_Aint lb, extent;
    long true_lb, true_ub;
    int size;
    MPI_Type_size(map->type, &size);
    CHECK_EQ(size, size_in(map));
    MPI_Type_get_extent(map->type, &lb, &extent);
    CHECK_EQ(lb, map->lb);
    CHECK_EQ(extent, extent_of(map));
    MPI_Type_get_true_extent(map->type, &lb, &extent);
    true_bounds(map, &true_lb, &true_ub);
    CHECK_EQ(lb, true_lb);
    CHECK_EQ(extent, true_ub - true_lb);
}

static void check_native(MPI_Datatype type, int count, const struct typemap *all)
{
    struct buffer from = buffer_for(all, 1), to = buffer_for(all, 2);
    int size, position = 3;
    MPI_Pack_size(count, type, MPI_COMM_SELF, &size);
    CHECK_EQ(size, size_in(all));
    char *want = model_pack(all, &from), *packed = allocate(size + 3, 1);
    MPI_Pack(from.origin, count, type, packed, size + 3, &position, MPI_COMM_SELF);
    CHECK_EQ(position, size + 3);
    CHECK(memcmp(packed + 3, want, size) == 0);
    if (!overlaps(all)) {
        position = 3;
        MPI_Unpack(packed, size + 3, &position, to.origin, count, type, MPI_COMM_SELF);
        CHECK_EQ(position, size + 3);
        check_unpacked(all, &to, 2, want, size);
    }
    free(want), free(packed), free(from.memory), free(to.memory);
}

static void check_external(MPI_Datatype type, int count, const struct typemap *all)
{
    struct buffer from = buffer_for(all, 1), to = buffer_for(all, 2);
    MPI_Aint size, position = 0;
    MPI_Pack_external_size("external32", count, type, &size);
    CHECK_EQ(size, size_in(all));
    char *native = model_pack(all, &from), *packed = allocate(size, 1), *next = packed;
    MPI_Pack_external("external32", from.origin, count, type, packed, size, &position);
    CHECK_EQ(position, size);
    for (int i = 0; i < all->count; i++)
        for (int j = all->entries[i].size - 1; j >= 0; j--)
            CHECK_EQ(*next++, from.origin[all->entries[i].place + j]);
    if (!overlaps(all)) {
        position = 0;
        MPI_Unpack_external("external32", packed, size, &position, to.origin, count, type);
        check_unpacked(all, &to, 2, native, size);
    }
    free(native), free(packed), free(from.memory), free(to.memory);
}

static void check_counts(uint64_t *seed, const struct typemap *map, const struct typemap *all)
{
    int elements = draw(seed, all->count), bytes = 0, got;
    for (int i = 0; i < elements; i++)
        bytes += all->entries[i].size;
    MPI_Status status;
    MPI_Status_set_elements(&status, map->type, elements);
    MPI_Get_count(&status, MPI_BYTE, &got);
    CHECK_EQ(got, bytes);
    MPI_Get_elements(&status, map->type, &got);
    CHECK_EQ(got, elements);
    MPI_Get_count(&status, map->type, &got);
    CHECK_EQ(got, elements % map->count ? MPI_UNDEFINED : elements / map->count);

    MPI_Status_set_elements(&status, MPI_BYTE, bytes + 1);
    MPI_Get_elements(&status, map->type, &got);
    CHECK_EQ(got, all->entries[elements].size > 1 ? MPI_UNDEFINED : elements + 1);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    uint64_t seed = 1;
    for (int round = 0; round < 10000; round++) {
        struct typemap map = random_typemap(&seed, 1 + round % 4);
        int count = map.count < 20 && round % 5 == 0 ? 70 + draw(&seed, 70) : draw(&seed, 6);
        struct typemap all = repeated(&map, count);
        check_bounds(&map);
        check_native(map.type, count, &all);
        check_external(map.type, count, &all);
        if (all.count)
            check_counts(&seed, &map, &all);
        typemap_free(&all);
        typemap_free(&map);
    }
    return MPI_Finalize();
}
