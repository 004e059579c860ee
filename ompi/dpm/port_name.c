/* SPDX-License-Identifier: BSD-3-Clause */
/* The names of ports. */
#include "ompi/dpm/port.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>

#define SCHEME "starling1"

int ompi_port_name_invent(struct ompi_port_name *name)
{
    uint64_t bits[3][2];
    if (getrandom(bits, sizeof bits, 0) < 0)
        return opal_fail_errno("cannot get random bytes");
    char *words[] = {name->socket, name->greeting, name->token};
    for (size_t i = 0; i < OPAL_COUNT_OF(words); i++)
        snprintf(words[i], OMPI_PORT_WORD + 1, "%016" PRIx64 "%016" PRIx64, bits[i][0], bits[i][1]);
    return OPAL_OK;
}

/* Addresses that do not fit are left out. */
void ompi_port_name_print(const struct ompi_port_name *name, char text[MPI_MAX_PORT_NAME])
{
    char *end =
        text + sprintf(text, SCHEME "/%s/%s/%s/", name->socket, name->greeting, name->token);
    const char *limit = text + MPI_MAX_PORT_NAME - sizeof(struct opal_net_text);
    for (uint32_t i = 0; i < name->addresses.count && end < limit; i++)
        end += sprintf(end, "%s%s", i ? "," : "", opal_net_print(name->addresses.items[i]).text);
}

static bool read_address(const char *text, struct opal_net_address *address)
{
    return !opal_net_parse(text, address) && (address->port[0] || address->port[1]);
}

int ompi_port_name_parse(const char *text, struct ompi_port_name *name)
{
    char list[MPI_MAX_PORT_NAME] = "", *rest;
    *name = (struct ompi_port_name){0};
    bool valid = sscanf(text, " " SCHEME "/%32[0-9a-f]/%32[0-9a-f]/%32[0-9a-f]/%1023s",
                        name->socket, name->greeting, name->token, list) >= 3;
    struct opal_net_addresses *addresses = &name->addresses;
    for (char *item = strtok_r(list, ",", &rest); valid && item; item = strtok_r(NULL, ",", &rest))
        valid = addresses->count < OPAL_NET_MAX_ADDRESSES &&
                read_address(item, &addresses->items[addresses->count++]);
    return valid ? OPAL_OK
                 : opal_fail(MPI_ERR_PORT, "\"%.40s\" is not a name from MPI_Open_port", text);
}

struct sockaddr_un ompi_port_local_address(const struct ompi_port_name *name)
{
    struct sockaddr_un address = {AF_UNIX}; /* abstract, so it leaves no file */
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "starling-port-%s", name->socket);
    return address;
}
