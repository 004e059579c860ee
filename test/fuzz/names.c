/* SPDX-License-Identifier: BSD-3-Clause */
/* The names of MPI ports and processes, contact URIs and network addresses. */
#include "ompi/dpm/port.h"
#include "orte/mca/rml/base/base.h"
#include "test/fuzz/fuzz.h"

static void try_port(const char *input)
{
    struct ompi_port_name port, again;
    char text[MPI_MAX_PORT_NAME];
    if (explained(ompi_port_name_parse(input, &port)))
        return;
    ompi_port_local_address(&port);
    ompi_port_name_print(&port, text);
    REQUIRE(!ompi_port_name_parse(text, &again) && !strcmp(port.token, again.token));
}

static void fuzz(char *input, size_t size)
{
    struct opal_net_address address, again;
    struct opal_name name;
    try_port(input);
    if (!explained(opal_net_parse(input, &address)))
        explained(opal_net_parse(opal_net_print(address).text, &again));
    if (!explained(opal_name_from_string(input, &name)))
        REQUIRE(!strcmp(opal_name_to_string(name).text, input));
    if (!explained(orte_rml_set_contact_info(input, &name)))
        orte_rml_forget_contact(name);
}
