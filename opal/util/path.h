/* SPDX-License-Identifier: BSD-3-Clause */
/* Where this installation is, found from the place of this library. */
#pragma once

enum opal_dir {
    OPAL_DIR_PREFIX,
    OPAL_DIR_BIN,
    OPAL_DIR_LIB,
    OPAL_DIR_INCLUDE,
    OPAL_DIR_SYSCONF,
    OPAL_DIR_COMPONENTS,
    OPAL_DIR_COUNT,
};

/* An absolute path that lives as long as the process. */
const char *opal_install_dir(enum opal_dir dir);
