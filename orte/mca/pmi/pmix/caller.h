/* SPDX-License-Identifier: BSD-3-Clause */
/* Asking the kernel who is at the other end of a TCP connection over IPv4 loopback. */
#pragma once

#include <stdbool.h>

/* True if that is another user, or if it has hung up. A kernel that does not tell gives false. */
bool caller_is_stranger(int fd);
