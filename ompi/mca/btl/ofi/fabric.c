/* SPDX-License-Identifier: BSD-3-Clause */
#include "ompi/mca/btl/ofi/fabric.h"

#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

struct fabric fabric = {.wait_fd = -1};

static const char *const hardware_providers[] = {"cxi", "efa", "gni", "opx", "psm2", "verbs"};

#define TRY(function, ...) checked(#function, function(__VA_ARGS__))

static int checked(const char *function, int result)
{
    return result ? opal_fail(OPAL_ERR_UNSUPPORTED, "libfabric's %s: %s", function,
                              fi_strerror(-result))
                  : OPAL_OK;
}

/* The modes are all that this transport can follow. A provider keeps those that it needs. */
static struct fi_info *make_hints(const char *provider)
{
    struct fi_info *hints = fi_allocinfo();
    if (!hints)
        return NULL;
    hints->caps = FI_MSG | FI_SEND | FI_RECV | FI_RMA | FI_READ | FI_REMOTE_READ;
    hints->mode = FI_CONTEXT | FI_CONTEXT2;
    hints->ep_attr->type = FI_EP_RDM;
    hints->tx_attr->msg_order = hints->rx_attr->msg_order = FI_ORDER_SAS;
    hints->domain_attr->av_type = FI_AV_TABLE;
    hints->domain_attr->threading = FI_THREAD_DOMAIN;
    hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
    hints->domain_attr->mr_mode =
        FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT;
    if (!*provider || (hints->fabric_attr->prov_name = strdup(provider)))
        return hints;
    fi_freeinfo(hints);
    return NULL;
}

/* A provider's name may have layers on top, as in "verbs;ofi_rxm". */
static bool is_hardware(const struct fi_info *info)
{
    const char *name = info->fabric_attr->prov_name;
    size_t length = strcspn(name, ";");
    for (size_t i = 0; i < OPAL_COUNT_OF(hardware_providers); i++)
        if (strlen(hardware_providers[i]) == length && !memcmp(name, hardware_providers[i], length))
            return true;
    return false;
}

static const struct fi_info *first_fit(const struct fi_info *info, const char *domain,
                                       bool hardware_only)
{
    while (info && ((*domain && strcmp(domain, info->domain_attr->name) != 0) ||
                    (hardware_only && !is_hardware(info))))
        info = info->next;
    return info;
}

static int choose(struct fabric_choice choice)
{
    struct fi_info *hints = make_hints(choice.provider), *offers = NULL;
    if (!hints)
        return opal_fail_memory();
    if (fi_getinfo(FI_VERSION(1, 9), NULL, NULL, 0, hints, &offers))
        offers = NULL;
    const struct fi_info *best = first_fit(offers, choice.domain, true);
    if (!best && !choice.hardware_only)
        best = first_fit(offers, choice.domain, false);
    fabric.info = best ? fi_dupinfo(best) : NULL;
    fi_freeinfo(offers);
    fi_freeinfo(hints);
    if (fabric.info)
        return OPAL_OK;
    return opal_fail(OPAL_ERR_UNSUPPORTED,
                     "libfabric has no %sprovider with reliable endpoints and RMA that fits "
                     "btl_ofi_provider=\"%s\" and btl_ofi_domain=\"%s\"",
                     choice.hardware_only ? "hardware " : "", choice.provider, choice.domain);
}

static int open_completions(void)
{
    struct fi_cq_attr wanted = {.format = FI_CQ_FORMAT_MSG, .wait_obj = FI_WAIT_FD};
    if (!fi_cq_open(fabric.domain, &wanted, &fabric.completions, NULL)) {
        if (fi_control(&fabric.completions->fid, FI_GETWAIT, &fabric.wait_fd))
            fabric.wait_fd = -1;
        return OPAL_OK;
    }
    wanted.wait_obj = FI_WAIT_NONE;
    return TRY(fi_cq_open, fabric.domain, &wanted, &fabric.completions, NULL);
}

int fabric_open(struct fabric_choice choice, void *buffers, size_t size)
{
    int status = choose(choice);
    if (status)
        return status;
    struct fi_av_attr table = {.type = FI_AV_TABLE};
    if ((status = TRY(fi_fabric, fabric.info->fabric_attr, &fabric.fabric, NULL)) ||
        (status = TRY(fi_domain, fabric.fabric, fabric.info, &fabric.domain, NULL)) ||
        (status = TRY(fi_av_open, fabric.domain, &table, &fabric.addresses, NULL)) ||
        (status = open_completions()) ||
        (status = TRY(fi_endpoint, fabric.domain, fabric.info, &fabric.endpoint, NULL)) ||
        (status = TRY(fi_ep_bind, fabric.endpoint, &fabric.addresses->fid, 0)) ||
        (status =
             TRY(fi_ep_bind, fabric.endpoint, &fabric.completions->fid, FI_TRANSMIT | FI_RECV)) ||
        (status = TRY(fi_enable, fabric.endpoint)))
        return status;
    return fabric_register(buffers, size, FI_SEND | FI_RECV, &fabric.buffers);
}

#define CLOSE(object) ((object) ? (void)fi_close(&(object)->fid) : (void)0)

/* A region that is bound to the endpoint must go before it. Any other must outlast its receives. */
void fabric_close(void)
{
    if (fabric.buffers && fabric.info->domain_attr->mr_mode & FI_MR_ENDPOINT)
        fabric_release(&fabric.buffers);
    CLOSE(fabric.endpoint);
    CLOSE(fabric.buffers);
    CLOSE(fabric.completions);
    CLOSE(fabric.addresses);
    CLOSE(fabric.domain);
    CLOSE(fabric.fabric);
    fi_freeinfo(fabric.info);
    fabric = (struct fabric){.wait_fd = -1};
}

int fabric_register(const void *bytes, size_t size, uint64_t access, struct fid_mr **region)
{
    const struct fi_domain_attr *domain = fabric.info->domain_attr;
    *region = NULL;
    if (!(access & FI_REMOTE_READ) && !(domain->mr_mode & FI_MR_LOCAL))
        return OPAL_OK;
    uint64_t key = 0; /* where we choose it, it is all that keeps strangers out */
    if (!(domain->mr_mode & FI_MR_PROV_KEY) && getrandom(&key, sizeof key, 0) < 0)
        return opal_fail_errno("cannot get random bytes");
    if (domain->mr_key_size < sizeof key)
        key &= (1ULL << 8 * domain->mr_key_size) - 1;
    struct fid_mr *made;
    int status = TRY(fi_mr_reg, fabric.domain, bytes, size, access, 0, key, 0, &made, NULL);
    if (status)
        return status;
    if (domain->mr_mode & FI_MR_ENDPOINT &&
        ((status = TRY(fi_mr_bind, made, &fabric.endpoint->fid, 0)) ||
         (status = TRY(fi_mr_enable, made))))
        fabric_release(&made);
    *region = made;
    return status;
}

void fabric_release(struct fid_mr **region)
{
    CLOSE(*region);
    *region = NULL;
}
