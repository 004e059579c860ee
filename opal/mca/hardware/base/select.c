/* SPDX-License-Identifier: BSD-3-Clause */
/* Choosing the hardware component. */
#include "opal/mca/hardware/hardware.h"

OPAL_FRAMEWORK(opal_hardware_framework, .name = "hardware", .version = OPAL_HARDWARE_VERSION,
               .help = "The parts of this machine, for programs that ask");

int opal_hardware_find(const char *kind, struct opal_hardware_level *level)
{
    const struct opal_component *component;
    *level = (struct opal_hardware_level){.first_cpu = -1};
    int status = opal_mca_next(&opal_hardware_framework, &(size_t){0}, &component);
    if (status)
        return status;
    if (!component)
        return opal_fail(OPAL_ERR_NOT_FOUND, "no allowed hardware component knows this machine");
    return ((const struct opal_hardware_component *)component)->find(kind, level);
}
