/* SPDX-License-Identifier: BSD-3-Clause */
#include "ompi/instance/instance.h"

bool ompi_instance_is_open;
