/* SPDX-License-Identifier: BSD-3-Clause */
/* Process names. They have no padding, so they serve as hash keys. */
#pragma once

#include "opal/util/error.h"

#define OPAL_ID_WILDCARD UINT32_MAX
#define OPAL_ID_INVALID (UINT32_MAX - 1)

struct __attribute__((packed, aligned(4))) opal_jobid {
    uint64_t family; /* random, and shared by all jobs of one mpirun or singleton */
    uint32_t local;  /* 0 is the daemons; may be OPAL_ID_WILDCARD or OPAL_ID_INVALID */
};

struct opal_name {
    struct opal_jobid job;
    uint32_t vpid; /* the rank in its job, OPAL_ID_WILDCARD or OPAL_ID_INVALID */
};

static_assert(sizeof(struct opal_name) == 16, "no padding");

#define OPAL_NAME_WILDCARD ((struct opal_name){{0, OPAL_ID_WILDCARD}, OPAL_ID_WILDCARD})
#define OPAL_NAME_INVALID ((struct opal_name){{0, OPAL_ID_INVALID}, OPAL_ID_INVALID})

static inline bool opal_jobid_equal(struct opal_jobid a, struct opal_jobid b)
{
    return a.family == b.family && a.local == b.local;
}

static inline bool opal_name_equal(struct opal_name a, struct opal_name b)
{
    return a.vpid == b.vpid && opal_jobid_equal(a.job, b.job);
}

enum {
    OPAL_NAME_JOB = 1,
    OPAL_NAME_VPID = 2,
    OPAL_NAME_ALL = OPAL_NAME_JOB | OPAL_NAME_VPID,
    OPAL_NAME_WILD = 4, /* a wildcard equals anything */
};

/* Order two names by the chosen fields, like strcmp. */
int opal_name_compare(unsigned fields, struct opal_name a, struct opal_name b);

/* Returned by value, so that opal_name_print(name).text can be an argument of printf. */
struct opal_name_text {
    char text[48];
};

/* For people: "[[family,job],vpid]". */
struct opal_name_text opal_name_print(struct opal_name name);

/* For programs: "jobid.vpid", with "*" for a wildcard and "$" for an invalid part. */
struct opal_name_text opal_name_to_string(struct opal_name name);
OPAL_MUST_CHECK int opal_name_from_string(const char *text, struct opal_name *name);
