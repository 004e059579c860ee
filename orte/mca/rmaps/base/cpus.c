/* SPDX-License-Identifier: BSD-3-Clause */
/* From the user's indexes of cores to the kernel's CPUs. Indexes count only what is allowed. */
#include "orte/mca/rmaps/base/internal.h"

/* Add to result the objects at a range of indexes, as far as they are within. */
static int add_range(const struct orte_machine *machine, enum orte_object kind,
                     hwloc_const_bitmap_t within, struct orte_range range, hwloc_bitmap_t result)
{
    uint32_t index = 0;

    for (const struct orte_part *object = NULL;
         (object = orte_machine_next(machine, kind, within, object)); index++)
        if (range.first <= index && index <= range.last &&
            hwloc_bitmap_or(result, result, object->cpuset))
            return opal_fail_memory();
    if (range.last != ORTE_RANGE_END && range.last >= index)
        return opal_fail(OPAL_ERR_BAD_INPUT, "there is no %s %u; the last allowed one is %u",
                         orte_object_name(kind), range.last, index - 1);
    return hwloc_bitmap_and(result, result, machine->allowed) ? opal_fail_memory() : OPAL_OK;
}

int orte_rmaps_add_cpus(const struct orte_policy *policy, const struct orte_machine *machine,
                        const struct orte_range *packages, struct orte_range range,
                        hwloc_bitmap_t cpus)
{
    if (!packages)
        return add_range(machine, orte_policy_cpu(policy), machine->allowed, range, cpus);
    hwloc_bitmap_t package = hwloc_bitmap_alloc();
    uint32_t last = packages->last != ORTE_RANGE_END
                        ? packages->last
                        : orte_machine_count(machine, ORTE_OBJECT_PACKAGE, machine->allowed) - 1;
    int status = package ? OPAL_OK : opal_fail_memory();
    for (uint32_t i = packages->first; !status && i <= last; i++) {
        hwloc_bitmap_zero(package);
        status = add_range(machine, ORTE_OBJECT_PACKAGE, machine->allowed,
                           (struct orte_range){i, i}, package);
        if (!status)
            status = add_range(machine, orte_policy_cpu(policy), package, range, cpus);
    }
    hwloc_bitmap_free(package);
    return status;
}

int orte_rmaps_usable_cpus(const struct orte_policy *policy, struct orte_machine *machine,
                           hwloc_bitmap_t cpus)
{
    const char *list = policy->cpu_list;
    struct orte_range range;
    int status = orte_machine_load(machine);

    if (status)
        return status;
    if (!list)
        return hwloc_bitmap_copy(cpus, machine->allowed) ? opal_fail_memory() : OPAL_OK;
    status = orte_ranges_check(list);
    while (!status && orte_ranges_next(&list, &range))
        status = orte_rmaps_add_cpus(policy, machine, NULL, range, cpus);
    return status
               ? opal_fail(status, "the list of CPUs %s: %s", policy->cpu_list, opal_error_text())
               : OPAL_OK;
}

struct seat {
    const struct orte_policy *policy;
    const struct orte_machine *machine;
    hwloc_bitmap_t cpus;
};

static int add_to_seat(const struct orte_range *packages, struct orte_range range, void *arg)
{
    const struct seat *seat = arg;

    return orte_rmaps_add_cpus(seat->policy, seat->machine, packages, range, seat->cpus);
}

int orte_rmaps_seat_cpus(const struct orte_policy *policy, struct orte_machine *machine,
                         uint32_t rank, hwloc_bitmap_t *cpus)
{
    const char *text = rank < policy->seat_count ? policy->seats[rank].cpus : NULL;
    int status = text ? orte_machine_load(machine) : OPAL_OK;

    if (status || !text)
        return status;
    struct seat seat = {policy, machine, *cpus = hwloc_bitmap_alloc()};
    status = seat.cpus ? orte_seat_visit(text, add_to_seat, &seat) : opal_fail_memory();
    return status ? opal_fail(status, "%s, rank %u, slot=%s: %s", policy->rankfile, rank, text,
                              opal_error_text())
                  : OPAL_OK;
}
