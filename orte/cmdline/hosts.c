/* SPDX-License-Identifier: BSD-3-Clause */
/* Lists of hosts: --host and hostfiles. */
#include "orte/cmdline/hosts.h"

#include "opal/util/memory.h"
#include "opal/util/strv.h"
#include "opal/util/text.h"
#include "orte/cmdline/fields.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

int orte_hosts_add(struct orte_hosts *hosts, const struct orte_host *host, const char *origin)
{
    if (hosts->count == ORTE_MAX_RANKS)
        return opal_fail(OPAL_ERR_BAD_INPUT, "a list can name at most %d hosts", ORTE_MAX_RANKS);
    struct orte_host *items = opal_grow(hosts->items, hosts->count, sizeof *items);
    if (!items)
        return opal_fail_memory();
    hosts->items = items;
    struct orte_host *copy = &items[hosts->count++];
    *copy = *host;
    copy->name = strdup(host->name);
    copy->user = host->user ? strdup(host->user) : NULL;
    if (!hosts->origin)
        hosts->origin = strdup(origin);
    return copy->name && hosts->origin && !copy->user == !host->user ? OPAL_OK : opal_fail_memory();
}

int orte_hosts_add_all(struct orte_hosts *hosts, const struct orte_hosts *more)
{
    int status = OPAL_OK;

    for (uint32_t i = 0; !status && i < more->count; i++)
        status = orte_hosts_add(hosts, &more->items[i], more->origin);
    return status;
}

void orte_hosts_clear(struct orte_hosts *hosts)
{
    for (uint32_t i = 0; i < hosts->count; i++) {
        free(hosts->items[i].name);
        free(hosts->items[i].user);
    }
    free(hosts->items);
    free(hosts->origin);
    *hosts = (struct orte_hosts){0};
}

void orte_hosts_codec(struct opal_dss *dss, struct orte_hosts *hosts)
{
    hosts->items = opal_dss_array(dss, hosts->items, &hosts->count, sizeof *hosts->items);
    opal_dss_string(dss, &hosts->origin);
    for (uint32_t i = 0; i < hosts->count; i++) {
        struct orte_host *host = &hosts->items[i];
        opal_dss_string(dss, &host->name);
        opal_dss_string(dss, &host->user);
        opal_dss_u32(dss, &host->port);
        opal_dss_u32(dss, &host->slots);
        opal_dss_u32(dss, &host->max_slots);
        opal_dss_bool(dss, &host->detect);
        if (!host->name || !hosts->origin || host->slots > ORTE_MAX_RANKS)
            opal_dss_reject(dss, opal_fail(OPAL_ERR_BAD_MESSAGE, "a list of hosts is not valid"));
    }
}

uint32_t orte_host_add_slots(const struct orte_host *host, uint32_t slots, bool mentioned_before)
{
    if (!mentioned_before)
        return host->slots || host->detect ? host->slots : 1;
    return OPAL_MIN(OPAL_MAX(slots, 1) + OPAL_MAX(host->slots, 1), ORTE_MAX_RANKS);
}

static bool is_plain(const char *text, const char *punctuation)
{
    if (!*text || *text == '-' || strlen(text) >= 256)
        return false;
    while (isalnum((unsigned char)*text) || (*text && strchr(punctuation, *text)))
        text++;
    return !*text;
}

static bool is_number(const char *text)
{
    return *text && !text[strspn(text, "0123456789")];
}

int orte_host_check_name(const char *name)
{
    bool valid = is_plain(name + (*name == '^'), ".-_:%");

    if (*name == '+')
        valid = (name[1] == 'n' && is_number(name + 2)) || !strcmp(name, "+e") ||
                (!strncmp(name, "+e:", 3) && is_number(name + 3));
    return valid ? OPAL_OK : opal_fail(OPAL_ERR_BAD_INPUT, "\"%s\" is not a host name", name);
}

/* A mention as it is being read. Its strings point into the text. */
struct mention {
    struct orte_host host;
    bool no_slots;
};

static int set_slots(struct mention *mention, const char *text)
{
    if (!strcmp(text, "*") || !strcasecmp(text, "auto")) {
        mention->host.detect = true;
        return OPAL_OK;
    }
    int status = orte_field_number("slots", text, 0, ORTE_MAX_RANKS, &mention->host.slots);
    mention->no_slots = !mention->host.slots;
    return status;
}

/* Cut the ":N" off a name. An IPv6 address needs brackets to have one. */
static const char *cut_slots(char **name)
{
    char *end = **name == '[' ? strchr(*name, ']') : NULL;

    if (end && (!end[1] || end[1] == ':')) {
        ++*name;
        *end = '\0';
        return end[1] ? end + 2 : NULL;
    }
    char *colon = strchr(*name, ':');
    if (!colon || strchr(colon + 1, ':') || !strncmp(*name, "+e", 2))
        return NULL;
    *colon = '\0';
    return colon + 1;
}

/* "[user@]host[:slots]" */
static int read_host(struct mention *mention, char *word)
{
    char *at = strrchr(word, '@');

    if (at) {
        *at = '\0';
        mention->host.user = word;
        word = at + 1;
    }
    const char *slots = cut_slots(&word);
    mention->host.name = word;
    int status = orte_host_check_name(word);
    return status || !slots ? status : set_slots(mention, slots);
}

static int add_mention(struct orte_hosts *hosts, const struct mention *mention, const char *origin)
{
    struct orte_host host = mention->host;
    char left_out[260];

    if (host.user && !is_plain(host.user, ".-_@\\"))
        return opal_fail(OPAL_ERR_BAD_INPUT, "\"%s\" is not a user name", host.user);
    if (host.max_slots && host.slots > host.max_slots)
        return opal_fail(OPAL_ERR_BAD_INPUT, "%s has slots=%u, which is more than max_slots=%u",
                         host.name, host.slots, host.max_slots);
    if (!host.slots)
        host.slots = host.max_slots;
    if (mention->no_slots) {
        snprintf(left_out, sizeof left_out, "^%s", host.name);
        host.name = left_out;
    }
    return orte_hosts_add(hosts, &host, origin);
}

int orte_hosts_parse(struct orte_hosts *hosts, const char *text)
{
    char **words = NULL;
    int status = opal_strv_add_split(&words, text, ", \t\r\n");

    if (!status && !opal_strv_count(words))
        status = opal_fail(OPAL_ERR_BAD_INPUT, "the list of hosts is empty");
    for (size_t i = 0; !status && words[i]; i++) {
        struct mention mention = {0};
        if (!(status = read_host(&mention, words[i])))
            status = add_mention(hosts, &mention, "--host");
    }
    opal_strv_free(words);
    return status;
}

static int read_setting(struct mention *mention, const char *key, char *value)
{
    struct orte_host *host = &mention->host;

    if (value && orte_field_is(key, "slots cpu count"))
        return set_slots(mention, value);
    if (value && orte_field_is(key, "max-slots slots-max"))
        return orte_field_number(key, value, 1, ORTE_MAX_RANKS, &host->max_slots);
    if (value && orte_field_is(key, "port"))
        return orte_field_number(key, value, 1, UINT16_MAX, &host->port);
    if (value && orte_field_is(key, "username user")) {
        host->user = value;
        return OPAL_OK;
    }
    return opal_fail(OPAL_ERR_BAD_INPUT,
                     "unexpected \"%s\"; a host may be followed by slots=N, max_slots=N, port=N "
                     "and username=NAME",
                     key);
}

struct hostfile {
    struct orte_hosts *hosts;
    char origin[PATH_MAX + 16];
};

static int read_line(char *line, void *arg)
{
    struct hostfile *file = arg;
    struct mention mention = {.host.detect = true};
    char *key, *value;

    if (!orte_fields_next(&line, &key, &value))
        return OPAL_OK;
    if (value)
        return opal_fail(OPAL_ERR_BAD_INPUT, "expected a host name before \"%s=%s\"", key, value);
    int status = read_host(&mention, key);
    while (!status && orte_fields_next(&line, &key, &value))
        status = read_setting(&mention, key, value);
    return status ? status : add_mention(file->hosts, &mention, file->origin);
}

int orte_hosts_read(struct orte_hosts *hosts, const char *path)
{
    struct hostfile file = {.hosts = hosts};
    uint32_t before = hosts->count;

    snprintf(file.origin, sizeof file.origin, "hostfile %s", path);
    int status = orte_fields_read(path, read_line, &file);
    if (!status && hosts->count == before)
        return opal_fail(OPAL_ERR_BAD_INPUT, "%s lists no hosts", path);
    return status;
}
