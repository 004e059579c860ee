/* SPDX-License-Identifier: BSD-3-Clause */
/* Passing a connection's bytes on to another address, and back. Loop thread only. */
#pragma once

#include "opal/util/error.h"

#include <netinet/in.h>

struct relay;

/* Takes over fd whatever the outcome. The relay stays in the list until one side has closed. */
OPAL_MUST_CHECK int relay_open(struct relay **list, int fd, const struct sockaddr_in *target);
void relay_close_all(struct relay **list);
