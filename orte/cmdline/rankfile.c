/* SPDX-License-Identifier: BSD-3-Clause */
/* Rankfiles: lines of "rank N=HOST slot=CPUS". */
#include "opal/util/memory.h"
#include "orte/cmdline/fields.h"
#include "orte/cmdline/policy.h"

#include <hwloc.h>
#include <stdlib.h>
#include <string.h>

int orte_seat_visit(const char *cpus,
                    int (*visit)(const struct orte_range *packages, struct orte_range cpus,
                                 void *arg),
                    void *arg)
{
    struct orte_range packages, range;
    bool in_package = false;

    for (const char *next = cpus; orte_range_read(&next, &range);) {
        if (*next == ':') {
            packages = range;
            in_package = true;
            next++;
            if (!orte_range_read(&next, &range))
                break;
        }
        if (*next && !strchr(",;", *next))
            break;
        int status = visit(in_package ? &packages : NULL, range, arg);
        if (status || !*next)
            return status;
        if (*next++ == ';')
            in_package = false;
    }
    return opal_fail(
        OPAL_ERR_BAD_INPUT,
        "\"slot=%s\" is not a list of cores such as 0,2-3, or of a package's such as 1:0-3", cpus);
}

static int accept_range(const struct orte_range *packages, struct orte_range cpus, void *arg)
{
    return OPAL_OK;
}

/* Lines come in any order, so they are gathered before they are put in their places. */
struct entry {
    uint32_t rank;
    struct orte_seat seat;
};

struct rankfile {
    struct entry *entries;
    size_t count;
    hwloc_bitmap_t seen;
};

static int add_entry(struct rankfile *file, uint32_t rank, const char *host, const char *cpus)
{
    if (hwloc_bitmap_isset(file->seen, rank))
        return opal_fail(OPAL_ERR_BAD_INPUT, "rank %u is given twice", rank);
    struct entry *entries = opal_grow(file->entries, file->count, sizeof *entries);
    if (entries)
        file->entries = entries;
    if (!entries || hwloc_bitmap_set(file->seen, rank))
        return opal_fail_memory();
    struct entry *entry = &file->entries[file->count++];
    *entry = (struct entry){.rank = rank};
    int status = orte_field_set(&entry->seat.host, host);
    return status || !cpus ? status : orte_field_set(&entry->seat.cpus, cpus);
}

static int unexpected(const char *word)
{
    return opal_fail(OPAL_ERR_BAD_INPUT, "unexpected \"%s\"; a line is \"rank N=HOST slot=CORES\"",
                     word);
}

static int read_line(char *line, void *arg)
{
    char *word, *value, *host, *cpus = NULL;
    uint32_t rank;
    int status;

    if (!orte_fields_next(&line, &word, &value) || value || !orte_field_is(word, "rank"))
        return unexpected(word);
    if (!orte_fields_next(&line, &word, &host) || !host)
        return unexpected(*word ? word : "rank");
    if ((status = orte_field_number("the rank", word, 0, ORTE_MAX_RANKS - 1, &rank)) ||
        (status = orte_host_check_name(host)))
        return status;
    if (*host == '^' || !strncmp(host, "+e", 2))
        return unexpected(host);
    if (orte_fields_next(&line, &word, &cpus) && (!cpus || !orte_field_is(word, "slot slots")))
        return unexpected(word);
    if (orte_fields_next(&line, &word, &value))
        return unexpected(word);
    if (cpus && (status = orte_seat_visit(cpus, accept_range, NULL)))
        return status;
    return add_entry(arg, rank, host, cpus);
}

static int take_seats(struct orte_policy *policy, struct rankfile *file, const char *path)
{
    int missing = hwloc_bitmap_first_unset(file->seen);

    if (!file->count)
        return opal_fail(OPAL_ERR_BAD_INPUT, "%s lists no ranks", path);
    if ((size_t)missing < file->count)
        return opal_fail(OPAL_ERR_BAD_INPUT, "%s has a rank %d but no rank %d", path,
                         hwloc_bitmap_last(file->seen), missing);
    if (!(policy->seats = calloc(file->count, sizeof *policy->seats)))
        return opal_fail_memory();
    for (; file->count; policy->seat_count++) {
        const struct entry *entry = &file->entries[--file->count];
        policy->seats[entry->rank] = entry->seat;
    }
    policy->mapping = ORTE_MAP_BY_RANKFILE;
    return orte_field_set(&policy->rankfile, path);
}

int orte_policy_read_rankfile(struct orte_policy *policy, const char *path)
{
    if (policy->seats)
        return opal_fail(OPAL_ERR_BAD_INPUT, "a job can have only one rankfile");
    struct rankfile file = {.seen = hwloc_bitmap_alloc()};
    int status = file.seen ? orte_fields_read(path, read_line, &file) : opal_fail_memory();
    if (!status)
        status = take_seats(policy, &file, path);
    for (size_t i = 0; i < file.count; i++) {
        free(file.entries[i].seat.host);
        free(file.entries[i].seat.cpus);
    }
    free(file.entries);
    hwloc_bitmap_free(file.seen);
    return status;
}
