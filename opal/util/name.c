/* SPDX-License-Identifier: BSD-3-Clause */
#include "opal/util/name.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int compare_ids(bool wild, uint32_t a, uint32_t b)
{
    return wild && (a == OPAL_ID_WILDCARD || b == OPAL_ID_WILDCARD) ? 0 : compare_numbers(a, b);
}

static bool is_any_job(struct opal_jobid job)
{
    return opal_jobid_equal(job, OPAL_NAME_WILDCARD.job);
}

static int compare_jobs(bool wild, struct opal_jobid a, struct opal_jobid b)
{
    if (wild && (is_any_job(a) || is_any_job(b)))
        return 0;
    int order = compare_numbers(a.family, b.family);
    return order ? order : compare_ids(wild, a.local, b.local);
}

int opal_name_compare(unsigned fields, struct opal_name a, struct opal_name b)
{
    bool wild = fields & OPAL_NAME_WILD;
    int order = fields & OPAL_NAME_JOB ? compare_jobs(wild, a.job, b.job) : 0;
    if (order == 0 && fields & OPAL_NAME_VPID)
        order = compare_ids(wild, a.vpid, b.vpid);
    return order;
}

struct id_text {
    char text[sizeof "4294967295"];
};

static struct id_text print_id(uint32_t id)
{
    struct id_text out = {{id == OPAL_ID_WILDCARD ? '*' : '$'}};
    if (id < OPAL_ID_INVALID)
        snprintf(out.text, sizeof out.text, "%" PRIu32, id);
    return out;
}

struct opal_name_text opal_name_print(struct opal_name name)
{
    struct opal_name_text out;
    snprintf(out.text, sizeof out.text, "[[%" PRIx64 ",%s],%s]", name.job.family,
             print_id(name.job.local).text, print_id(name.vpid).text);
    return out;
}

/* A jobid is "<family in hex>-<local>", or just "<local>" in family 0. */
struct opal_name_text opal_name_to_string(struct opal_name name)
{
    char family[sizeof "ffffffffffffffff-"] = "";
    if (name.job.family)
        snprintf(family, sizeof family, "%" PRIx64 "-", name.job.family);

    struct opal_name_text out;
    snprintf(out.text, sizeof out.text, "%s%s.%s", family, print_id(name.job.local).text,
             print_id(name.vpid).text);
    return out;
}

static uint32_t read_id(const char *text)
{
    if (*text == '*')
        return OPAL_ID_WILDCARD;
    return *text == '$' ? OPAL_ID_INVALID : (uint32_t)strtoul(text, NULL, 10);
}

/* Reads leniently, then accepts only a text that the name prints as. */
int opal_name_from_string(const char *text, struct opal_name *name)
{
    const char *dash = strchr(text, '-');
    const char *dot = strchr(text, '.');
    struct opal_name read = {
        .job = {dash ? strtoull(text, NULL, 16) : 0, read_id(dash ? dash + 1 : text)},
        .vpid = dot ? read_id(dot + 1) : 0,
    };
    if (strcmp(text, opal_name_to_string(read).text) != 0)
        return opal_fail(OPAL_ERR_BAD_INPUT, "'%s' is not a process name (jobid.vpid)", text);
    *name = read;
    return OPAL_OK;
}
