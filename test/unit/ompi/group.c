/* SPDX-License-Identifier: BSD-3-Clause */
/* Group operations against a model that is a plain array of names. */
#include "ompi/group/calls.h"
#include "ompi/group/ranges.h"
#include "test/support/check.h"

#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { JOBS = 3, JOB_SIZE = 40, MOST = JOBS * JOB_SIZE, POOL = 8, ROUNDS = 4000 };

struct sample {
    struct ompi_group *group;
    struct opal_name names[MOST];
    int size;
};

static uint64_t seed = 1;

static struct opal_name name_of(int process)
{
    int job = process / JOB_SIZE;
    return (struct opal_name){{7 + job / 2, 1 + job % 2}, process % JOB_SIZE};
}

static int model_find(const struct sample *sample, struct opal_name name)
{
    for (int i = 0; i < sample->size; i++) {
        if (opal_name_equal(sample->names[i], name))
            return i;
    }
    return MPI_UNDEFINED;
}

static void model_filter(struct sample *to, const struct sample *from, const struct sample *filter,
                         bool inside)
{
    for (int i = 0; i < from->size; i++) {
        if ((model_find(filter, from->names[i]) != MPI_UNDEFINED) == inside)
            to->names[to->size++] = from->names[i];
    }
}

static struct sample whole_job(int job)
{
    struct sample sample = {.size = JOB_SIZE};
    for (int i = 0; i < JOB_SIZE; i++)
        sample.names[i] = name_of(job * JOB_SIZE + i);
    assert_int_equal(ompi_group_create(NULL, sample.names[0], JOB_SIZE, &sample.group), 0);
    return sample;
}

static void unite(struct sample *made, const struct sample *a, const struct sample *b)
{
    *made = *a;
    model_filter(made, b, a, false);
    assert_int_equal(ompi_group_union(a->group, b->group, &made->group), 0);
}

static void intersect(struct sample *made, const struct sample *a, const struct sample *b)
{
    model_filter(made, a, b, true);
    assert_int_equal(ompi_group_intersection(a->group, b->group, &made->group), 0);
}

static void subtract(struct sample *made, const struct sample *a, const struct sample *b)
{
    model_filter(made, a, b, false);
    assert_int_equal(ompi_group_difference(a->group, b->group, &made->group), 0);
}

static void pick_ranks(struct sample *made, const struct sample *a, const struct sample *b)
{
    struct sample picked = {0};
    int ranks[MOST];
    for (int tries = draw(&seed, 3 * a->size + 1); tries > 0; tries--) {
        int rank = draw(&seed, a->size);
        if (model_find(&picked, a->names[rank]) == MPI_UNDEFINED) {
            ranks[picked.size] = rank;
            picked.names[picked.size++] = a->names[rank];
        }
    }
    if (draw(&seed, 2)) {
        *made = picked;
        assert_int_equal(ompi_group_incl(a->group, picked.size, ranks, &made->group), 0);
    } else {
        model_filter(made, a, &picked, false);
        assert_int_equal(ompi_group_excl(a->group, picked.size, ranks, &made->group), 0);
    }
}

/* Returns whether the triplet's ranks are all new. */
static bool model_pick(struct sample *picked, const struct sample *from, const int triplet[3])
{
    for (int rank = triplet[0]; (triplet[1] - rank) * triplet[2] >= 0; rank += triplet[2]) {
        if (model_find(picked, from->names[rank]) != MPI_UNDEFINED)
            return false;
        picked->names[picked->size++] = from->names[rank];
    }
    return true;
}

static void pick_triplets(struct sample *made, const struct sample *a, const struct sample *b)
{
    struct sample picked = {0};
    int triplets[3][3], count = a->size ? 1 + draw(&seed, 3) : 0;
    bool distinct = true;
    for (int i = 0; i < count; i++) {
        triplets[i][0] = draw(&seed, a->size);
        triplets[i][1] = draw(&seed, a->size);
        triplets[i][2] = (triplets[i][1] < triplets[i][0] ? -1 : 1) * (1 + draw(&seed, 6));
        distinct = distinct && model_pick(&picked, a, triplets[i]);
    }
    if (!distinct) {
        assert_int_equal(ompi_group_range_incl(a->group, count, triplets, &made->group),
                         MPI_ERR_RANK);
        *made = whole_job(draw(&seed, JOBS));
    } else if (draw(&seed, 2)) {
        *made = picked;
        assert_int_equal(ompi_group_range_incl(a->group, count, triplets, &made->group), 0);
    } else {
        model_filter(made, a, &picked, false);
        assert_int_equal(ompi_group_range_excl(a->group, count, triplets, &made->group), 0);
    }
}

static void pack_and_unpack(struct sample *made, const struct sample *a, const struct sample *b)
{
    *made = *a;
    struct opal_dss *dss = opal_dss_create();
    ompi_group_codec(dss, NULL, &made->group);
    opal_dss_rewind(dss);
    ompi_group_codec(dss, NULL, &made->group);
    assert_int_equal(opal_dss_status(dss), 0);
    opal_dss_destroy(dss);
}

static void check_members(const struct sample *sample)
{
    assert_int_equal(sample->group->size, sample->size);
    assert_int_equal(sample->group == &ompi_group_empty, sample->size == 0);
    for (int i = 0; i < sample->size; i++)
        assert_true(opal_name_equal(ompi_group_name(sample->group, i), sample->names[i]));
    for (int i = 0; i < MOST; i++)
        assert_int_equal(ompi_group_find(sample->group, name_of(i)),
                         model_find(sample, name_of(i)));
}

static void check_relation(const struct sample *a, const struct sample *b)
{
    struct sample common = {0};
    model_filter(&common, a, b, true);
    int relation = MPI_UNEQUAL;
    if (common.size == a->size && common.size == b->size)
        relation = memcmp(a->names, b->names, a->size * sizeof *a->names) ? MPI_SIMILAR : MPI_IDENT;
    assert_int_equal(ompi_group_count_common(a->group, b->group), common.size);
    assert_int_equal(ompi_group_relation(a->group, b->group), relation);
}

static void random_operations_match_the_model(void **state)
{
    static void (*const operations[])(struct sample *, const struct sample *,
                                      const struct sample *) = {
        unite, unite, intersect, subtract, pick_ranks, pick_triplets, pack_and_unpack};
    struct sample pool[POOL];
    for (int i = 0; i < POOL; i++)
        pool[i] = whole_job(i % JOBS);
    for (int round = 0; round < ROUNDS; round++) {
        const struct sample *a = &pool[draw(&seed, POOL)], *b = &pool[draw(&seed, POOL)];
        struct sample made = {0};
        operations[draw(&seed, OPAL_COUNT_OF(operations))](&made, a, b);
        check_members(&made);
        check_relation(&made, a);
        check_relation(b, &made);
        struct sample *replaced = &pool[JOBS + draw(&seed, POOL - JOBS)];
        ompi_group_release(replaced->group);
        *replaced = made;
    }
    for (int i = 0; i < POOL; i++)
        ompi_group_release(pool[i].group);
}

/* These groups are so large that work for each member would run into the test's time limit. */
static void regular_groups_stay_a_few_ranges(void **state)
{
    struct ompi_group *all, *evens, *backwards, *ends, *even_ends;
    assert_int_equal(ompi_group_create(NULL, name_of(0), INT_MAX, &all), 0);
    for (int i = 0; i < 100; i++) {
        assert_int_equal(ompi_group_range_incl(all, 1, (int[][3]){{0, INT_MAX - 1, 2}}, &evens), 0);
        assert_int_equal(
            ompi_group_range_incl(all, 1, (int[][3]){{INT_MAX - 1, 0, -1}}, &backwards), 0);
        assert_int_equal(ompi_group_range_excl(all, 1, (int[][3]){{1000, 1 << 30, 1}}, &ends), 0);
        assert_int_equal(ompi_group_intersection(evens, ends, &even_ends), 0);
        assert_int_equal(ompi_group_relation(all, backwards), MPI_SIMILAR);
        assert_int_equal(ompi_group_count_common(evens, backwards), 1 << 30);
        assert_int_equal(even_ends->range_count, 2);
        assert_int_equal(even_ends->size, 500 + (1 << 29) - 1);
        ompi_group_release(evens);
        ompi_group_release(backwards);
        ompi_group_release(ends);
        ompi_group_release(even_ends);
    }
    ompi_group_release(all);
}

/* The same holds here for work that grows with the square of the size. */
static void large_shuffled_groups_are_compared(void **state)
{
    enum { SIZE = 400000 };
    int *ranks = allocate(SIZE, sizeof *ranks);
    for (int i = 0; i < SIZE; i++) {
        int other = draw(&seed, i + 1);
        ranks[i] = ranks[other];
        ranks[other] = i;
    }
    struct ompi_group *all, *once, *twice;
    assert_int_equal(ompi_group_create(NULL, name_of(0), SIZE, &all), 0);
    assert_int_equal(ompi_group_incl(all, SIZE, ranks, &once), 0);
    assert_int_equal(ompi_group_incl(once, SIZE, ranks, &twice), 0);
    assert_int_equal(ompi_group_relation(once, twice), MPI_SIMILAR);
    ompi_group_release(all);
    ompi_group_release(once);
    ompi_group_release(twice);
    free(ranks);
}

static void a_truncated_group_is_refused(void **state)
{
    struct ompi_group *job = whole_job(0).group;
    struct opal_dss *packed = opal_dss_create();
    ompi_group_codec(packed, NULL, &job);
    size_t size;
    const void *bytes = opal_dss_payload(packed, &size);
    while (size--) {
        struct ompi_group *group = job;
        struct opal_dss *cut = opal_dss_load(bytes, size);
        ompi_group_codec(cut, NULL, &group);
        assert_int_equal(opal_dss_status(cut), OPAL_ERR_BAD_MESSAGE);
        assert_null(group);
        opal_dss_destroy(cut);
    }
    opal_dss_destroy(packed);
    ompi_group_release(job);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_operations_match_the_model),
        cmocka_unit_test(regular_groups_stay_a_few_ranges),
        cmocka_unit_test(large_shuffled_groups_are_compared),
        cmocka_unit_test(a_truncated_group_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
