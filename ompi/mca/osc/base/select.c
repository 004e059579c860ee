/* SPDX-License-Identifier: BSD-3-Clause */
/* Choosing a window's component. */
#include "ompi/mca/osc/osc.h"

OPAL_FRAMEWORK(ompi_osc_framework, .name = "osc", .version = OMPI_OSC_VERSION,
               .help = "One-sided communication");

int ompi_osc_select(struct ompi_win *win)
{
    for (size_t position = 0;;) {
        const struct opal_component *component;
        int status = opal_mca_next(&ompi_osc_framework, &position, &component);
        if (status)
            return status;
        if (!component)
            return opal_fail(MPI_ERR_OTHER, "none of the allowed osc components can serve this "
                                            "window; \"am\" serves any");
        win->osc = OPAL_CONTAINER_OF(component, struct ompi_osc_component, base);
        status = win->osc->open(win);
        opal_verbose(&ompi_osc_framework, 1, "%s %s", component->name,
                     status ? opal_error_text() : "serves the window");
        if (status != OPAL_ERR_UNSUPPORTED)
            return status;
        if (win->module)
            win->osc->close(win);
        win->module = NULL;
    }
}
