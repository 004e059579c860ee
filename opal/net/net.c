/* SPDX-License-Identifier: BSD-3-Clause */
#include "opal/net/net.h"

#include "opal/mca/base/param.h"
#include "opal/util/strv.h"
#include "opal/util/text.h"

#include <arpa/inet.h>
#include <errno.h>
#include <event2/util.h>
#include <fnmatch.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { IP_BYTES = 16, IP_BITS = 128, MAPPED_BYTES = 12, LAST_PORT = 65535 };

static struct {
    const char *include, *exclude;
    int first_port, port_count;
} config;

static const struct opal_param params[] = {
    OPAL_PARAM_STRING(
        "btl_tcp_if_include", &config.include, "",
        "The only interfaces to use, by name, pattern or subnet: eth0,ib*,10.1.0.0/16"),
    OPAL_PARAM_STRING("btl_tcp_if_exclude", &config.exclude, "",
                      "Interfaces not to use, in the same form"),
    OPAL_PARAM_INT("btl_tcp_port_min_v4", &config.first_port, "0", 0, LAST_PORT,
                   "The first port to listen on, for IPv6 too; 0 lets the kernel choose"),
    OPAL_PARAM_INT("btl_tcp_port_range_v4", &config.port_count, "65535", 1, LAST_PORT,
                   "How many ports from there on may be used"),
    {0},
};

OPAL_PARAM_GROUP("net", params)

union socket_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

static const uint8_t mapped[MAPPED_BYTES] = {[10] = 0xff, [11] = 0xff};

static bool is_v4(struct opal_net_address address)
{
    return !memcmp(address.ip, mapped, sizeof mapped);
}

static struct opal_net_address from_socket(const struct sockaddr *any)
{
    const union socket_address *from = (const union socket_address *)any;
    struct opal_net_address address;
    if (any->sa_family == AF_INET) {
        memcpy(address.ip, mapped, sizeof mapped);
        memcpy(address.ip + sizeof mapped, &from->v4.sin_addr, sizeof from->v4.sin_addr);
        memcpy(address.port, &from->v4.sin_port, sizeof address.port);
    } else {
        memcpy(address.ip, &from->v6.sin6_addr, sizeof address.ip);
        memcpy(address.port, &from->v6.sin6_port, sizeof address.port);
    }
    return address;
}

static socklen_t to_socket(struct opal_net_address address, union socket_address *to)
{
    memset(to, 0, sizeof *to);
    if (is_v4(address)) {
        to->v4.sin_family = AF_INET;
        memcpy(&to->v4.sin_addr, address.ip + sizeof mapped, sizeof to->v4.sin_addr);
        memcpy(&to->v4.sin_port, address.port, sizeof address.port);
        return sizeof to->v4;
    }
    to->v6.sin6_family = AF_INET6;
    memcpy(&to->v6.sin6_addr, address.ip, sizeof address.ip);
    memcpy(&to->v6.sin6_port, address.port, sizeof address.port);
    return sizeof to->v6;
}

struct opal_net_text opal_net_print(struct opal_net_address address)
{
    char ip[INET6_ADDRSTRLEN];
    bool v4 = is_v4(address);
    inet_ntop(v4 ? AF_INET : AF_INET6, address.ip + (v4 ? MAPPED_BYTES : 0), ip, sizeof ip);
    struct opal_net_text result;
    snprintf(result.text, sizeof result.text, v4 ? "%s:%u" : "[%s]:%u", ip,
             (uint16_t)(address.port[0] << 8 | address.port[1]));
    return result;
}

int opal_net_parse(const char *text, struct opal_net_address *address)
{
    union socket_address parsed;
    if (evutil_parse_sockaddr_port(text, &parsed.any, &(int){sizeof parsed}))
        return opal_fail(OPAL_ERR_BAD_INPUT, "\"%s\" is not an IP address", text);
    *address = from_socket(&parsed.any);
    return OPAL_OK;
}

static int common_bits(struct opal_net_address a, struct opal_net_address b)
{
    for (int i = 0; i < IP_BYTES; i++)
        if (a.ip[i] != b.ip[i])
            return i * 8 + __builtin_clz((unsigned)(a.ip[i] ^ b.ip[i]) << 24);
    return IP_BITS;
}

static bool is_usable(const struct ifaddrs *interface)
{
    const union socket_address *address = (const union socket_address *)interface->ifa_addr;
    return address && (interface->ifa_flags & IFF_UP) && (interface->ifa_flags & IFF_RUNNING) &&
           (address->any.sa_family == AF_INET ||
            (address->any.sa_family == AF_INET6 && !IN6_IS_ADDR_LINKLOCAL(&address->v6.sin6_addr)));
}

/* Whether word, a pattern of names, an address or a subnet, covers the interface. */
static int covers(char *word, const struct ifaddrs *interface, bool *covered)
{
    char *slash = strchr(word, '/');
    struct opal_net_address subnet;
    if (slash)
        *slash = '\0';
    int status = opal_net_parse(word, &subnet);
    if (status) {
        *covered |= !fnmatch(word, interface->ifa_name, 0);
        return slash ? status : OPAL_OK;
    }
    long width = is_v4(subnet) ? 32 : IP_BITS, bits = width;
    if (slash && (status = opal_parse_int(slash + 1, 0, width, &bits)))
        return status;
    *covered |= common_bits(subnet, from_socket(interface->ifa_addr)) >= IP_BITS - width + bits;
    return OPAL_OK;
}

static int is_listed(const char *list, const struct ifaddrs *interface, bool *listed)
{
    char **words = NULL;
    int status = opal_strv_add_split(&words, list, ", ");
    *listed = false;
    for (char **word = words; word && *word && !status; word++)
        status = covers(*word, interface, listed);
    opal_strv_free(words);
    return status ? opal_fail(status, "the interface list \"%s\": %s", list, opal_error_text())
                  : OPAL_OK;
}

static int add_chosen(const struct ifaddrs *interfaces, bool loopback, uint16_t port,
                      struct opal_net_addresses *addresses)
{
    for (const struct ifaddrs *i = interfaces; i; i = i->ifa_next) {
        if (!is_usable(i) || !(i->ifa_flags & IFF_LOOPBACK) == loopback)
            continue;
        bool included, excluded;
        int status = is_listed(config.include, i, &included);
        if (status || (status = is_listed(config.exclude, i, &excluded)))
            return status;
        if (excluded || (*config.include && !included) ||
            addresses->count == OPAL_NET_MAX_ADDRESSES)
            continue;
        struct opal_net_address *address = &addresses->items[addresses->count++];
        *address = from_socket(i->ifa_addr);
        memcpy(address->port, &port, sizeof port);
    }
    return OPAL_OK;
}

static int list_addresses(int fd, struct opal_net_addresses *addresses)
{
    union socket_address bound = {0};
    struct ifaddrs *interfaces;
    if (getsockname(fd, &bound.any, &(socklen_t){sizeof bound}) || getifaddrs(&interfaces))
        return opal_fail_errno("cannot list the network interfaces");
    addresses->count = 0;
    int status = add_chosen(interfaces, false, bound.v4.sin_port, addresses);
    if (!status && (!addresses->count || *config.include))
        status = add_chosen(interfaces, true, bound.v4.sin_port, addresses);
    freeifaddrs(interfaces);
    if (status || addresses->count)
        return status;
    return opal_fail(OPAL_ERR_UNREACHABLE,
                     "no network interface that is up fits btl_tcp_if_include=\"%s\" and "
                     "btl_tcp_if_exclude=\"%s\"",
                     config.include, config.exclude);
}

static void set_option(int fd, int level, int option, int value)
{
    setsockopt(fd, level, option, &value, sizeof value);
}

static int make_socket(int family)
{
    return socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static int close_keeping_errno(int fd)
{
    int error = errno;
    if (fd >= 0)
        close(fd);
    errno = error;
    return -1;
}

static int listen_on(int port)
{
    union socket_address any = {
        .v6 = {.sin6_family = AF_INET6, .sin6_port = htons((uint16_t)port)}};
    int fd = make_socket(AF_INET6);
    if (fd >= 0)
        set_option(fd, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    else
        fd = make_socket(any.any.sa_family = AF_INET);
    if (fd >= 0)
        set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1);
    if (fd < 0 || bind(fd, &any.any, sizeof any) || listen(fd, INT32_MAX))
        return close_keeping_errno(fd);
    return fd;
}

int opal_net_listen(int *fd, struct opal_net_addresses *addresses)
{
    int status = opal_param_register(params);
    if (status)
        return status;
    int port = config.first_port;
    int last = port ? OPAL_MIN(port + config.port_count - 1, LAST_PORT) : 0;
    while ((*fd = listen_on(port)) < 0 && errno == EADDRINUSE && port < last)
        port++;
    if (*fd < 0 && port)
        return opal_fail_errno("cannot listen on any TCP port from %d to %d", config.first_port,
                               last);
    if (*fd < 0)
        return opal_fail_errno("cannot listen on a TCP port");
    if ((status = list_addresses(*fd, addresses)))
        *fd = close_keeping_errno(*fd);
    return status;
}

struct opal_net_address opal_net_local_address(int fd)
{
    union socket_address local = {0};
    getsockname(fd, &local.any, &(socklen_t){sizeof local});
    return from_socket(&local.any);
}

struct opal_net_address opal_net_remote_address(int fd)
{
    union socket_address remote = {0};
    getpeername(fd, &remote.any, &(socklen_t){sizeof remote});
    return from_socket(&remote.any);
}

bool opal_net_is_welcome(int fd, const struct opal_net_addresses *addresses)
{
    struct opal_net_address local = opal_net_local_address(fd);
    for (uint32_t i = 0; i < addresses->count; i++)
        if (common_bits(addresses->items[i], local) == IP_BITS)
            return true;
    return false;
}

enum promise { NEIGHBOUR, ROUTED, OURS_TOO, PROMISE_COUNT };

static enum promise promise_of(struct opal_net_address address, const struct ifaddrs *interfaces)
{
    enum promise promise = ROUTED;
    for (const struct ifaddrs *i = interfaces; i; i = i->ifa_next) {
        if (!is_usable(i) || !i->ifa_netmask)
            continue;
        struct opal_net_address mask = from_socket(i->ifa_netmask), ones;
        memset(&ones, 0xff, sizeof ones);
        if (i->ifa_addr->sa_family == AF_INET)
            memset(mask.ip, 0xff, MAPPED_BYTES);
        int bits = common_bits(address, from_socket(i->ifa_addr));
        if (bits == IP_BITS)
            return OURS_TOO;
        if (bits >= common_bits(mask, ones))
            promise = NEIGHBOUR;
    }
    return promise;
}

void opal_net_order(struct opal_net_addresses *addresses)
{
    struct ifaddrs *interfaces;
    if (addresses->count < 2 || getifaddrs(&interfaces))
        return;
    struct opal_net_addresses ordered = {0};
    for (enum promise promise = 0; promise < PROMISE_COUNT; promise++)
        for (uint32_t i = 0; i < addresses->count; i++)
            if (promise_of(addresses->items[i], interfaces) == promise)
                ordered.items[ordered.count++] = addresses->items[i];
    *addresses = ordered;
    freeifaddrs(interfaces);
}

int opal_net_connect(struct opal_net_address address, int *fd)
{
    union socket_address to;
    socklen_t size = to_socket(address, &to);
    if ((*fd = make_socket(to.any.sa_family)) >= 0 &&
        (!connect(*fd, &to.any, size) || errno == EINPROGRESS))
        return OPAL_OK;
    *fd = close_keeping_errno(*fd);
    return opal_fail(OPAL_ERR_UNREACHABLE, "%s", strerror(errno));
}

int opal_net_connect_result(int fd)
{
    int error = 0;
    if (getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error}))
        error = errno;
    return error ? opal_fail(OPAL_ERR_UNREACHABLE, "%s", strerror(error)) : OPAL_OK;
}

void opal_net_tune(int fd, double silence_seconds)
{
    enum { PROBES = 4, LONGEST_INTERVAL = 32767 };
    int interval = (int)OPAL_MIN(OPAL_MAX(silence_seconds / (PROBES + 1), 1), LONGEST_INTERVAL);
    set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
    set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, interval);
    set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, interval);
    set_option(fd, IPPROTO_TCP, TCP_KEEPCNT, PROBES);
}

/* TCP_USER_TIMEOUT would also break a connection whose reader is merely stopped. */
int opal_net_check_silence(int fd, double silence_seconds)
{
    struct tcp_info info;
    if (getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info}))
        return OPAL_OK;
    double silence = OPAL_MIN(info.tcpi_last_ack_recv, info.tcpi_last_data_recv) / 1000.0;
    if ((info.tcpi_retransmits || info.tcpi_probes > 1) && silence > silence_seconds)
        return opal_fail(OPAL_ERR_TIMEOUT, "it has not answered for %.0f s", silence);
    return OPAL_OK;
}
