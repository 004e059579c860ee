/* SPDX-License-Identifier: BSD-3-Clause */
/* This process's one reliable endpoint, and the libfabric objects around it. */
#pragma once

#include "opal/util/error.h"

#include <rdma/fabric.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>

#pragma GCC visibility push(hidden)

extern struct fabric {
    struct fi_info *info;
    struct fid_fabric *fabric;
    struct fid_domain *domain;
    struct fid_av *addresses;
    struct fid_cq *completions;
    struct fid_ep *endpoint;
    struct fid_mr *buffers;
    int wait_fd; /* -1 if the provider has none */
} fabric;

struct fabric_choice {
    const char *provider, *domain; /* empty for any */
    bool hardware_only;
};

/* The buffers are all that is ever sent from and received into. OPAL_ERR_UNSUPPORTED if there is no
 * such fabric, or it does not work. Close it whatever the outcome.
 */
OPAL_MUST_CHECK int fabric_open(struct fabric_choice choice, void *buffers, size_t size);
void fabric_close(void);

/* Register memory, unless it is for local access and the provider has no need: then *region is
 * NULL.
 */
OPAL_MUST_CHECK int fabric_register(const void *bytes, size_t size, uint64_t access,
                                    struct fid_mr **region);
void fabric_release(struct fid_mr **region);

static inline void *fabric_descriptor(struct fid_mr *region)
{
    return region ? fi_mr_desc(region) : NULL;
}

/* What a peer must call the first byte of a region. */
static inline uint64_t fabric_remote_address(const void *bytes)
{
    return fabric.info->domain_attr->mr_mode & FI_MR_VIRT_ADDR ? (uintptr_t)bytes : 0;
}

#pragma GCC visibility pop
