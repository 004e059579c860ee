/* SPDX-License-Identifier: BSD-3-Clause */
/* The little languages of --map-by, --rank-by and --bind-to. */
#include "orte/cmdline/policy.h"

#include "opal/util/strv.h"
#include "orte/cmdline/fields.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define OBJECTS "package, numa, l3cache, l2cache, l1cache, core, hwthread"

/* A word stands for the first row that it is a prefix of. */
struct word {
    const char *name;
    int value;
};

static const struct word objects[] = {
    {"node", ORTE_OBJECT_NODE},
    {"package", ORTE_OBJECT_PACKAGE},
    {"numa", ORTE_OBJECT_NUMA},
    {"l3cache", ORTE_OBJECT_L3CACHE},
    {"l2cache", ORTE_OBJECT_L2CACHE},
    {"l1cache", ORTE_OBJECT_L1CACHE},
    {"core", ORTE_OBJECT_CORE},
    {"hwthread", ORTE_OBJECT_HWTHREAD},
    {"socket", ORTE_OBJECT_PACKAGE},
    {"board", ORTE_OBJECT_NODE},
    {0},
};

static bool abbreviates(const char *text, const char *name)
{
    return *text && !strncasecmp(text, name, strlen(text));
}

static const struct word *find_word(const struct word *table, const char *text)
{
    while (table->name && !abbreviates(text, table->name))
        table++;
    return table->name ? table : NULL;
}

const char *orte_object_name(enum orte_object object)
{
    return object ? objects[object - ORTE_OBJECT_NODE].name : "none";
}

enum orte_object orte_policy_cpu(const struct orte_policy *policy)
{
    bool threads = policy->hwthread_cpus || policy->map_object == ORTE_OBJECT_HWTHREAD ||
                   policy->ppr_object == ORTE_OBJECT_HWTHREAD;

    return threads ? ORTE_OBJECT_HWTHREAD : ORTE_OBJECT_CORE;
}

static int unknown(const char *word, const char *choices)
{
    return opal_fail(OPAL_ERR_BAD_INPUT, "\"%s\" is not one of: %s", word, choices);
}

/* Colons separate words, and so do commas that are not inside a list of numbers. */
static int split(const char *text, char ***words)
{
    char *copy = strdup(text);

    if (!copy)
        return opal_fail_memory();
    for (char *comma = copy; (comma = strchr(comma, ',')); comma++)
        if (isalpha((unsigned char)comma[1]))
            *comma = ':';
    int status = opal_strv_add_split(words, copy, ":");
    free(copy);
    if (!status && !opal_strv_count(*words))
        return opal_fail(OPAL_ERR_BAD_INPUT, "the policy is empty");
    return status;
}

/* A language is a head, which returns how many words it took, and then qualifiers. Text that starts
 * with a colon has no head.
 */
static int parse(struct orte_policy *policy, const char *text,
                 int (*head)(struct orte_policy *policy, char **words),
                 int (*qualifier)(struct orte_policy *policy, char *word))
{
    char **words = NULL;
    int status = split(text, &words);
    int taken = status || *text == ':' ? 0 : head(policy, words);

    if (taken < 0)
        status = taken;
    while (!status && words[taken])
        status = qualifier(policy, words[taken++]);
    opal_strv_free(words);
    return status;
}

static int read_ppr(struct orte_policy *policy, char **words)
{
    if (!words[1] || !words[2])
        return opal_fail(OPAL_ERR_BAD_INPUT,
                         "ppr needs a count and an object, as in ppr:2:package");
    const struct word *object = find_word(objects, words[2]);
    if (!object)
        return unknown(words[2], "node, " OBJECTS);
    policy->ppr_object = object->value;
    int status = orte_field_number("ppr's count", words[1], 1, ORTE_MAX_RANKS, &policy->per_object);
    return status ? status : 3;
}

static int map_head(struct orte_policy *policy, char **words)
{
    static const struct word mappings[] = {
        {"slot", ORTE_MAP_BY_SLOT},
        {"node", ORTE_MAP_BY_NODE},
        {"sequential", ORTE_MAP_BY_SEQ},
        {"rankfile", ORTE_MAP_BY_RANKFILE},
        {0},
    };
    const struct word *mapping = find_word(mappings, words[0]);
    const struct word *object = find_word(objects, words[0]);

    if (strchr(words[0], '='))
        return 0;
    if (!strcasecmp(words[0], "ppr"))
        return read_ppr(policy, words);
    if (!mapping && !object)
        return unknown(words[0], "slot, node, " OBJECTS ", ppr, seq, rankfile, pe-list");
    policy->mapping = mapping ? mapping->value : ORTE_MAP_BY_SLOT;
    policy->map_object = mapping || object->value == ORTE_OBJECT_NODE ? 0 : object->value;
    return 1;
}

static int map_setting(struct orte_policy *policy, const char *key, const char *value)
{
    if (orte_field_is(key, "pe"))
        return orte_field_number("PE", value, 1, UINT16_MAX, &policy->cpus_per_rank);
    if (orte_field_is(key, "pe-list")) {
        int status = orte_ranges_check(value);
        return status ? status : orte_field_set(&policy->cpu_list, value);
    }
    if (orte_field_is(key, "file") && policy->mapping == ORTE_MAP_BY_RANKFILE)
        return orte_policy_read_rankfile(policy, value);
    return unknown(key, "PE=N, PE-LIST=CPUS and, for rankfile, FILE=PATH");
}

static int map_qualifier(struct orte_policy *policy, char *word)
{
    char *value = strchr(word, '=');

    if (value) {
        *value++ = '\0';
        return map_setting(policy, word, value);
    }
    if (abbreviates(word, "span"))
        policy->span = true;
    else if (abbreviates(word, "oversubscribe"))
        policy->oversubscription = ORTE_OVERSUBSCRIBE_ALWAYS;
    else if (abbreviates(word, "nooversubscribe"))
        policy->oversubscription = ORTE_OVERSUBSCRIBE_NEVER;
    else if (abbreviates(word, "nolocal"))
        policy->no_local = true;
    else if (abbreviates(word, "hwtcpus") || abbreviates(word, "corecpus"))
        policy->hwthread_cpus = abbreviates(word, "hwtcpus");
    else if (abbreviates(word, "ordered"))
        policy->ordered = true;
    else if (abbreviates(word, "wrap"))
        policy->wrap = true;
    else if (!abbreviates(word, "noinherit"))
        return unknown(word, "PE=N, span, oversubscribe, nooversubscribe, nolocal, hwtcpus, "
                             "corecpus, ordered, wrap, noinherit");
    return OPAL_OK;
}

int orte_policy_map_by(struct orte_policy *policy, const char *text)
{
    return parse(policy, text, map_head, map_qualifier);
}

static int rank_head(struct orte_policy *policy, char **words)
{
    static const struct word rankings[] = {
        {"slot", ORTE_RANK_BY_SLOT},
        {"node", ORTE_RANK_BY_NODE},
        {"fill", ORTE_RANK_BY_FILL},
        {"span", ORTE_RANK_BY_SPAN},
        {0},
    };
    const struct word *ranking = find_word(rankings, words[0]);
    const struct word *object = find_word(objects, words[0]);

    if (!ranking && !object)
        return unknown(words[0], "slot, node, fill, span, " OBJECTS);
    policy->ranking = ranking ? ranking->value : ORTE_RANK_BY_OBJECT;
    policy->rank_object = ranking ? 0 : object->value;
    return 1;
}

static int rank_qualifier(struct orte_policy *policy, char *word)
{
    if (!abbreviates(word, "span") && !abbreviates(word, "fill"))
        return unknown(word, "span, fill");
    policy->ranking = abbreviates(word, "span") ? ORTE_RANK_BY_SPAN : ORTE_RANK_BY_FILL;
    return OPAL_OK;
}

int orte_policy_rank_by(struct orte_policy *policy, const char *text)
{
    return parse(policy, text, rank_head, rank_qualifier);
}

static int bind_head(struct orte_policy *policy, char **words)
{
    const struct word *object = find_word(objects, words[0]);

    if (abbreviates(words[0], "none"))
        policy->bind_object = ORTE_OBJECT_NODE;
    else if (object)
        policy->bind_object = object->value;
    else if (orte_field_is(words[0], "cpu-list cpulist"))
        policy->bind_object = ORTE_OBJECT_NONE;
    else
        return unknown(words[0], "none, " OBJECTS ", cpu-list");
    return 1;
}

static int bind_qualifier(struct orte_policy *policy, char *word)
{
    if (abbreviates(word, "overload-allowed") || abbreviates(word, "no-overload"))
        policy->overload_allowed = abbreviates(word, "overload-allowed");
    else if (abbreviates(word, "if-supported"))
        policy->if_supported = true;
    else if (abbreviates(word, "ordered"))
        policy->ordered = true;
    else if (isdigit((unsigned char)*word) && policy->bind_object >= ORTE_OBJECT_CORE) {
        /* MPICH's "core:4". */
        policy->hwthread_cpus = policy->bind_object == ORTE_OBJECT_HWTHREAD;
        return map_setting(policy, "pe", word);
    } else
        return unknown(word, "overload-allowed, no-overload, if-supported, ordered");
    return OPAL_OK;
}

int orte_policy_bind_to(struct orte_policy *policy, const char *text)
{
    return parse(policy, text, bind_head, bind_qualifier);
}
