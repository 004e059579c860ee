/* SPDX-License-Identifier: BSD-3-Clause */
/* external32, the standard's portable form of data: big-endian, with fixed sizes and no padding. */
#pragma once

#include "ompi/datatype/datatype.h"

/* The external form has count * type->external_size bytes. Packing fails with MPI_ERR_CONVERSION at
 * a value that is too large for it, since long has only 4 bytes there and wchar_t only 2.
 */
OPAL_MUST_CHECK int ompi_external32_pack(const void *buffer, int64_t count,
                                         const struct ompi_datatype *type, void *external);
void ompi_external32_unpack(void *buffer, int64_t count, const struct ompi_datatype *type,
                            const void *external);
