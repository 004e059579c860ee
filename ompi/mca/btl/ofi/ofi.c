/* SPDX-License-Identifier: BSD-3-Clause */
/* btl/ofi: any network that libfabric drives. This file finds the peers, sleeps and closes. */
#include "ompi/mca/btl/ofi/ofi.h"

#include "ompi/hang/excuse.h"
#include "ompi/progress/progress.h"
#include "ompi/progress/sleep.h"
#include "ompi/runtime/rte.h"

#include <rdma/fi_cm.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/timerfd.h>
#include <unistd.h>
#include <utlist.h>

#define CARD_KEY "btl.ofi"

enum { WIRE_VERSION = 1 };

/* What a process publishes. Whoever is given the secret may send to it. */
struct card {
    uint64_t secret;
    uint32_t version, address_format;
    char provider[48];
    char address[256]; /* only as long as it is */
};

struct ofi ofi;

static struct fabric_choice choice;
static size_t eager_limit;
static struct card own_card;
static struct buffer *buffers;
static int alarm_fd = -1;

void ofi_give_up(const struct link *link, const char *why)
{
    const char *provider = fabric.info->fabric_attr->prov_name;
    ompi_btl_fatal(link ? opal_fail(OPAL_ERR_UNREACHABLE, "lost rank %u on libfabric's %s: %s",
                                    link->name.vpid, provider, why)
                        : opal_fail(OPAL_ERR_SYSTEM, "libfabric's %s failed: %s", provider, why));
}

bool ofi_is_taken(const struct link *link, ssize_t result)
{
    if (result == -FI_EAGAIN)
        ofi.refused = true;
    else if (result)
        ofi_give_up(link, fi_strerror((int)-result));
    return !result;
}

struct link *ofi_link_to(struct opal_name name)
{
    struct link *link;
    HASH_FIND(hh, ofi.links, &name, sizeof name, link);
    if (link)
        return link;
    if ((link = malloc(sizeof *link))) {
        *link = (struct link){name, ompi_peer_find(name), FI_ADDR_NOTAVAIL};
        HASH_ADD(hh, ofi.links, name, sizeof name, link);
    }
    if (!link || !link->peer || !link->hh.tbl)
        ompi_btl_fatal(opal_fail_memory());
    return link;
}

static int look_up_card(struct opal_name name, struct card *card)
{
    void *bytes;
    size_t size;
    int status = ompi_rte_lookup(name, CARD_KEY, &bytes, &size);
    if (status == OPAL_ERR_NOT_FOUND)
        return opal_fail(OPAL_ERR_NOT_FOUND, "it does not use libfabric");
    if (status)
        return status;
    memcpy(card, bytes, OPAL_MIN(size, sizeof *card));
    free(bytes);
    if (card->version != WIRE_VERSION)
        return opal_fail(OPAL_ERR_UNREACHABLE, "it runs another version of Starling");
    if (card->address_format != own_card.address_format ||
        memcmp(card->provider, own_card.provider, sizeof card->provider) != 0)
        return opal_fail(OPAL_ERR_UNREACHABLE, "its provider, %.47s, does not fit ours, %s",
                         card->provider, own_card.provider);
    return OPAL_OK;
}

int ofi_resolve(struct link *link)
{
    if (link->address != FI_ADDR_NOTAVAIL)
        return OPAL_OK;
    struct card card = {0};
    int status = look_up_card(link->name, &card);
    if (status)
        return status;
    fi_addr_t address;
    if (fi_av_insert(fabric.addresses, card.address, 1, &address, 0, NULL) != 1)
        return opal_fail(OPAL_ERR_UNREACHABLE, "%s refuses its address", own_card.provider);
    link->address = address;
    link->secret = card.secret;
    return OPAL_OK;
}

static int connect_ofi(struct ompi_peer *peer)
{
    struct link *link = ofi_link_to(peer->name);
    int status = ofi_resolve(link);
    if (!status)
        peer->link = link;
    return status;
}

static bool has_talked(const struct link *link)
{
    return link->frames_sent || link->frames_received || link->early;
}

static void link_destroy(struct link *link)
{
    HASH_DEL(ofi.links, link);
    fabric_release(&link->lent);
    fabric_release(&link->borrowing.target);
    free(link);
}

static bool release_ofi(struct ompi_peer *peer)
{
    struct link *link;
    HASH_FIND(hh, ofi.links, &peer->name, sizeof peer->name, link);
    if (!link)
        return true;
    if (link->postponed || link->sending || (has_talked(link) && !link->heard_goodbye))
        return false;
    if (link->address != FI_ADDR_NOTAVAIL)
        fi_av_remove(fabric.addresses, &link->address, 1, 0);
    link_destroy(link);
    return true;
}

/* Some providers have no descriptor to wait on, and none signals when it is ready for what it has
 * refused. Then an alarm ends the sleep, the later the longer nothing has happened.
 */
static bool before_sleep(void)
{
    enum { SHORTEST_NS = 100000, LONGEST_NS = 10000000, QUIET_SHARE = 8 };
    struct itimerspec alarm = {0};
    uint64_t pause = (opal_now_ns() - ofi.pace.traffic) / QUIET_SHARE;
    if (fabric.wait_fd < 0 || ofi.refused)
        alarm.it_value.tv_nsec = (long)OPAL_MAX(SHORTEST_NS, OPAL_MIN(pause, LONGEST_NS));
    ofi.refused = false;
    timerfd_settime(alarm_fd, 0, &alarm, NULL);
    return fabric.wait_fd < 0 ||
           fi_trywait(fabric.fabric, &(struct fid *){&fabric.completions->fid}, 1) != -FI_EAGAIN;
}

static struct ompi_poller poller = {.poll = ofi_poll, .before_sleep = before_sleep};

static int publish_card(void)
{
    own_card = (struct card){ofi.secret, WIRE_VERSION, fabric.info->addr_format};
    snprintf(own_card.provider, sizeof own_card.provider, "%s",
             fabric.info->fabric_attr->prov_name);
    size_t size = sizeof own_card.address;
    if (fi_getname(&fabric.endpoint->fid, own_card.address, &size))
        return opal_fail(OPAL_ERR_UNSUPPORTED, "%s gives no address", own_card.provider);
    opal_verbose(&ompi_btl_framework, 1, "libfabric's provider is %s, on %s", own_card.provider,
                 fabric.info->domain_attr->name);
    return ompi_rte_publish(CARD_KEY, &own_card, offsetof(struct card, address) + size);
}

static int start(void)
{
    const size_t count = SEND_BUFFERS + RECEIVE_BUFFERS;
    if (!(buffers = aligned_alloc(OPAL_CACHE_LINE, count * sizeof *buffers)))
        return opal_fail_memory();
    for (size_t i = 0; i < count; i++) {
        struct buffer **list = i < SEND_BUFFERS ? &ofi.free_buffers : &ofi.unposted;
        LL_PREPEND(*list, &buffers[i]);
    }
    if (getrandom(&ofi.secret, sizeof ofi.secret, 0) < 0)
        return opal_fail_errno("cannot get random bytes");
    if ((alarm_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC)) < 0)
        return opal_fail_errno("cannot make a timer");
    choice.hardware_only = !*choice.provider && !opal_mca_requested(&ompi_btl_framework, "ofi");
    int status = fabric_open(choice, buffers, count * sizeof *buffers);
    if (!status)
        status = ompi_sleep_watch(alarm_fd);
    if (!status && fabric.wait_fd >= 0)
        status = ompi_sleep_watch(fabric.wait_fd);
    return status ? status : publish_card();
}

static bool has_parted(void)
{
    for (struct link *link = ofi.links; link; link = link->hh.next)
        if (link->said_goodbye != link->heard_goodbye || link->postponed || link->sending)
            return false;
    return true;
}

/* A provider may lose what is in flight when either end closes. So data is waited for without a
 * limit, and then, for a while, each peer's word that it has seen the last of it.
 */
static void part(void)
{
    enum { SECONDS_FOR_GOODBYES = 2, MICROSECONDS_BETWEEN_LOOKS = 200 };
    ofi.closing = true;
    for (struct link *link = ofi.links; link; link = link->hh.next)
        if (has_talked(link))
            ofi_attempt(link, ofi_say_goodbye);
    for (double since = opal_now(); !has_parted() && opal_now() < since + SECONDS_FOR_GOODBYES;) {
        if (!ofi_poll())
            usleep(MICROSECONDS_BETWEEN_LOOKS);
        if (ofi.sending_data)
            since = opal_now();
    }
}

static bool is_sending(void)
{
    return ofi.sending_data;
}

static struct ompi_excuse excuse = {.holds = is_sending};

static void close_ofi(void)
{
    part();
    ompi_poller_remove(&poller);
    ompi_excuse_remove(&excuse);
    ompi_sleep_unwatch(alarm_fd);
    ompi_sleep_unwatch(fabric.wait_fd);
    while (ofi.links)
        link_destroy(ofi.links);
    fabric_close();
    free(buffers);
    if (alarm_fd >= 0)
        close(alarm_fd);
    alarm_fd = -1;
    ofi = (struct ofi){.loan_limit = ofi.loan_limit};
}

static int open_ofi(void)
{
    ompi_poller_add(&poller);
    ompi_excuse_add(&excuse);
    int status = start();
    if (status)
        close_ofi();
    else
        ofi_post_receives();
    return status;
}

static const struct opal_param params[] = {
    OPAL_PARAM_STRING("btl_ofi_provider", &choice.provider, "",
                      "The libfabric provider, such as verbs, efa, cxi or tcp; empty takes the "
                      "first for network hardware"),
    OPAL_PARAM_STRING("btl_ofi_domain", &choice.domain, "",
                      "The provider's device or interface, such as mlx5_1; empty takes the first"),
    OPAL_PARAM_SIZE("btl_ofi_eager_limit", &eager_limit, "64k",
                    "Largest message that is sent before its receive is known"),
    OPAL_PARAM_SIZE("btl_ofi_rma_limit", &ofi.loan_limit, "64k",
                    "Smallest message that its receiver reads by RMA, if it is not sent eagerly"),
    {0},
};

const struct ompi_btl_component mca_btl_ofi_component = {
    .base = {.abi = OPAL_MCA_ABI,
             .version = OMPI_BTL_VERSION,
             .name = "ofi",
             .priority = 50,
             .help = "InfiniBand, RoCE, EFA, Slingshot and Omni-Path, through libfabric",
             .triggers = "/dev/infiniband/uverbs*,/dev/cxi*,/dev/hfi1*,/dev/kgni*",
             .params = params},
    .range = OMPI_BTL_NETWORK,
    .eager_limit = &eager_limit,
    .open = open_ofi,
    .close = close_ofi,
    .connect = connect_ofi,
    .push = ofi_push,
    .release = release_ofi,
};
