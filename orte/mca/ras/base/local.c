/* SPDX-License-Identifier: BSD-3-Clause */
/* The names of this machine. */
#include "orte/mca/ras/base/local.h"

#include "orte/cmdline/fields.h"
#include "orte/runtime/protocol.h"

#include <ifaddrs.h>
#include <netdb.h>
#include <string.h>

static bool same_address(const struct sockaddr *a, const struct sockaddr *b)
{
    if (!a || a->sa_family != b->sa_family)
        return false;
    if (a->sa_family == AF_INET)
        return ((const struct sockaddr_in *)a)->sin_addr.s_addr ==
               ((const struct sockaddr_in *)b)->sin_addr.s_addr;
    return IN6_ARE_ADDR_EQUAL(&((const struct sockaddr_in6 *)a)->sin6_addr,
                              &((const struct sockaddr_in6 *)b)->sin6_addr);
}

/* Distributions put the machine's own full name on 127.0.1.1, which no interface lists. */
static bool is_loopback(const struct sockaddr *address)
{
    return address->sa_family == AF_INET &&
           ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}

static bool leads_here(const char *name, bool resolve)
{
    const struct addrinfo hints = {.ai_flags = resolve ? 0 : AI_NUMERICHOST,
                                   .ai_socktype = SOCK_STREAM};
    struct addrinfo *addresses;
    struct ifaddrs *interfaces;
    bool found = false;

    if (getaddrinfo(name, NULL, &hints, &addresses))
        return false;
    if (getifaddrs(&interfaces) == 0) {
        for (const struct addrinfo *address = addresses; address; address = address->ai_next) {
            found |= resolve && is_loopback(address->ai_addr);
            for (const struct ifaddrs *own = interfaces; own; own = own->ifa_next)
                found |= same_address(own->ifa_addr, address->ai_addr);
        }
        freeifaddrs(interfaces);
    }
    freeaddrinfo(addresses);
    return found;
}

/* Whether full is the one label name with a domain after it. */
static bool shortens(const char *name, const char *full)
{
    size_t length = strlen(name);

    return !strchr(name, '.') && !strncasecmp(name, full, length) && full[length] == '.';
}

bool orte_ras_is_local(const char *name)
{
    const char *own = orte_host_name();

    if (orte_field_is(name, "localhost localhost.localdomain 127.0.0.1 ::1") ||
        !strcasecmp(name, own) || shortens(name, own))
        return true;
    return leads_here(name, shortens(own, name));
}
