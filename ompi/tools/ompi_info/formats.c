/* SPDX-License-Identifier: BSD-3-Clause */
#include "ompi/tools/ompi_info/report.h"
#include "opal/config.h"
#include "opal/util/text.h"

#include <string.h>

/* For people: labels that end in one column. */

enum { LABEL_WIDTH = 24, TEXT_WIDTH = 74 };

static void pretty_label(const char *prefix, const char *name)
{
    printf("%*s%s: ", OPAL_MAX(LABEL_WIDTH - (int)strlen(name), 0), prefix, name);
}

static void pretty_paragraph(const char *text)
{
    while (text && *text) {
        size_t length = strlen(text);
        const char *gap = length > TEXT_WIDTH ? memrchr(text, ' ', TEXT_WIDTH + 1) : NULL;
        length = gap ? (size_t)(gap - text) : length;
        printf("%*s  %.*s\n", LABEL_WIDTH, "", (int)length, text);
        text += length + (gap != NULL);
    }
}

static void pretty_fact(const struct ompi_info_fact *fact)
{
    pretty_label("", fact->label);
    puts(fact->value);
}

static void pretty_framework(const struct opal_catalog_entry *entry)
{
    pretty_label("Framework ", entry->framework);
    puts(entry->help);
}

static void pretty_component(const struct opal_catalog_entry *entry)
{
    pretty_label("MCA ", entry->framework);
    printf("%s (MCA v%u, API v%u, priority %d)\n", entry->name, entry->component->abi,
           entry->version, entry->component->priority);
    pretty_paragraph(entry->help);
}

static void pretty_param(const struct ompi_info_param *param)
{
    char owner[128];
    snprintf(owner, sizeof owner, "%s %s", param->owner->framework, param->owner->name);
    pretty_label("MCA ", owner);
    printf("parameter \"%s\" (current value: \"%s\", data source: %s, type: %s)\n",
           param->row->name, param->value, param->source, param->row->choices ?: param->type);
    pretty_paragraph(param->row->help);
}

const struct ompi_info_format ompi_info_pretty = {
    .fact = pretty_fact,
    .framework = pretty_framework,
    .component = pretty_component,
    .param = pretty_param,
};

/* For scripts: one line for each value, with colons between its fields. */

static void parsable_value(const char *text)
{
    if (strpbrk(text, ":\n\""))
        opal_put_json_string(stdout, text, strlen(text));
    else
        fputs(text, stdout);
    putchar('\n');
}

static void parsable_fact(const struct ompi_info_fact *fact)
{
    printf("%s:", fact->key);
    parsable_value(fact->value);
}

static void parsable_framework(const struct opal_catalog_entry *entry)
{
    printf("framework:%s:help:", entry->framework);
    parsable_value(entry->help);
}

static void parsable_component(const struct opal_catalog_entry *entry)
{
    const char *framework = entry->framework, *name = entry->name;
    printf("mca:%s:%s:version:\"mca:%u.0.0\"\n", framework, name, entry->component->abi);
    printf("mca:%s:%s:version:\"api:%u.0.0\"\n", framework, name, entry->version);
    printf("mca:%s:%s:version:\"component:%s\"\n", framework, name, PACKAGE_VERSION);
}

static void parsable_param(const struct ompi_info_param *param)
{
    const char *const fields[][2] = {
        {"value", param->value}, {"source", param->source},  {"status", "writeable"},
        {"level", "1"},          {"help", param->row->help}, {"enumerator", param->row->choices},
        {"deprecated", "no"},    {"type", param->type},      {"disabled", "false"},
    };
    for (size_t i = 0; i < OPAL_COUNT_OF(fields); i++) {
        if (!fields[i][1])
            continue;
        printf("mca:%s:%s:param:%s:%s:", param->owner->framework, param->owner->name,
               param->row->name, fields[i][0]);
        parsable_value(fields[i][1]);
    }
}

const struct ompi_info_format ompi_info_parsable = {
    .fact = parsable_fact,
    .framework = parsable_framework,
    .component = parsable_component,
    .param = parsable_param,
};

/* JSON: an object of sections, each an object with one member on a line. */

static bool json_in_section, json_has_member;

static void json_text(const char *text)
{
    if (text)
        opal_put_json_string(stdout, text, strlen(text));
    else
        fputs("null", stdout);
}

static void json_open_section(const char *name)
{
    printf("%s\n  \"%s\": {", json_in_section ? "\n  }," : "{", name);
    json_in_section = true;
    json_has_member = false;
}

static void json_member(const char *key)
{
    printf("%s\n    ", json_has_member ? "," : "");
    json_has_member = true;
    json_text(key);
    fputs(": ", stdout);
}

static void json_field(const char *key, const char *text)
{
    printf(", \"%s\": ", key);
    json_text(text);
}

static void json_fact(const struct ompi_info_fact *fact)
{
    json_member(fact->key);
    json_text(fact->value);
}

static void json_framework(const struct opal_catalog_entry *entry)
{
    json_member(entry->framework);
    printf("{\"version\": %u", entry->version);
    json_field("help", entry->help);
    putchar('}');
}

static void json_component(const struct opal_catalog_entry *entry)
{
    char key[512];
    snprintf(key, sizeof key, "%s/%s", entry->framework, entry->name);
    json_member(key);
    printf("{\"priority\": %d", entry->component->priority);
    json_field("triggers", entry->component->triggers);
    json_field("path", entry->path);
    json_field("help", entry->help);
    putchar('}');
}

static void json_param(const struct ompi_info_param *param)
{
    json_member(param->row->name);
    fputs("{\"value\": ", stdout);
    if (param->literal)
        fputs(param->value, stdout);
    else
        json_text(param->value);
    json_field("source", param->source);
    json_field("default", param->row->default_text);
    json_field("type", param->type);
    json_field("choices", param->row->choices);
    json_field("framework", param->owner->framework);
    json_field("component", param->owner->name);
    json_field("help", param->row->help);
    putchar('}');
}

static void json_finish(void)
{
    puts(json_in_section ? "\n  }\n}" : "{}");
}

const struct ompi_info_format ompi_info_json = {
    .open_section = json_open_section,
    .fact = json_fact,
    .framework = json_framework,
    .component = json_component,
    .param = json_param,
    .finish = json_finish,
};
