/* SPDX-License-Identifier: BSD-3-Clause */
/* Balanced grids. The best has the least difference between its longest and its shortest side,
 * and among those, the longest short sides.
 */
#include "ompi/topo/calls.h"

enum {
    MOST_DIVISORS = 1600, /* of any int */
    MOST_SIDES = 31,      /* an int has fewer prime factors, so further sides are all 1 */
};

struct search {
    int divisors[MOST_DIVISORS]; /* ascending */
    int divisor_count;
    int side_count;
    int sides[MOST_SIDES], best[MOST_SIDES]; /* descending */
};

static void list_divisors(struct search *search, int number)
{
    int count = 0;
    for (int divisor = 1; divisor <= number / divisor; divisor++) {
        if (number % divisor == 0)
            search->divisors[count++] = divisor;
    }
    for (int i = count - 1; i >= 0; i--) {
        if (number / search->divisors[i] != search->divisors[i])
            search->divisors[count++] = number / search->divisors[i];
    }
    search->divisor_count = count;
}

static int spread_of(const struct search *search, const int *sides)
{
    return sides[0] - sides[search->side_count - 1];
}

static bool beats_best(const struct search *search)
{
    int gain = spread_of(search, search->best) - spread_of(search, search->sides);
    for (int i = search->side_count - 1; i >= 0 && gain == 0; i--)
        gain = search->sides[i] - search->best[i];
    return gain > 0;
}

/* Whether count sides of that length hold at least volume. */
static bool can_hold(int64_t length, int count, int64_t volume)
{
    int64_t held = 1;
    while (count-- > 0 && held < volume)
        held *= length;
    return held >= volume;
}

/* Try every way to fill the sides from the given one on, so that their product is volume. */
static void try_sides(struct search *search, int side, int volume)
{
    int left = search->side_count - side;
    if (left == 0) {
        if (beats_best(search))
            memcpy(search->best, search->sides, sizeof search->best);
        return;
    }
    int longest = side ? OPAL_MIN(search->sides[side - 1], volume) : volume;
    for (int i = 0; i < search->divisor_count && search->divisors[i] <= longest; i++) {
        int length = search->sides[side] = search->divisors[i];
        if (volume % length != 0 || !can_hold(length, left, volume))
            continue;
        /* From here on, the other sides cannot all be long enough to match the best. */
        int shortest = search->sides[0] - spread_of(search, search->best);
        if (shortest > 1 && can_hold(shortest, left - 1, volume / length + INT64_C(1)))
            break;
        try_sides(search, side + 1, volume / length);
    }
}

static void fill_open_sides(int volume, int open, int ndims, int *dims)
{
    struct search search = {.side_count = OPAL_MIN(open, MOST_SIDES), .best = {volume}};
    for (int i = 1; i < search.side_count; i++)
        search.best[i] = 1;
    list_divisors(&search, volume);
    try_sides(&search, 0, volume);
    for (int i = 0, side = 0; i < ndims; i++) {
        if (dims[i] == 0)
            dims[i] = side < search.side_count ? search.best[side++] : 1;
    }
}

int ompi_dims_create(int nodes, int ndims, int *dims)
{
    if (nodes <= 0)
        return opal_fail(MPI_ERR_ARG, "nnodes is %d, which is not positive", nodes);
    int volume = nodes, open = 0;
    for (int i = 0; i < ndims; i++) {
        if (dims[i] < 0)
            return opal_fail(MPI_ERR_DIMS, "dims[%d] is %d, which is negative", i, dims[i]);
        if (dims[i] == 0)
            open++;
        else if (volume % dims[i] == 0)
            volume /= dims[i];
        else
            return opal_fail(MPI_ERR_DIMS, "the given dimensions do not divide nnodes, %d", nodes);
    }
    if (open)
        fill_open_sides(volume, open, ndims, dims);
    else if (volume != 1)
        return opal_fail(MPI_ERR_DIMS, "the given dimensions hold %d nodes, not %d", nodes / volume,
                         nodes);
    return OPAL_OK;
}
