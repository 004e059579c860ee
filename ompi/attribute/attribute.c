/* SPDX-License-Identifier: BSD-3-Clause */
/* Keyvals and attributes. Callbacks may call MPI on the same object, so none runs while a pointer
 * into a list is held, except to an attribute that is marked as being deleted.
 */
#include "ompi/attribute/attribute.h"

#include "ompi/progress/lock.h"

#include <limits.h>
#include <stdlib.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>
#include <utlist.h>

enum { FIRST_KEY = 1024 }; /* above the predefined keys */

struct entry {
    struct ompi_keyval keyval;
    size_t refs; /* one until it is freed, and one for each attribute */
    bool freed;
    UT_hash_handle hh;
};

/* Lists are in the order of setting. */
struct ompi_attribute {
    struct entry *entry;
    struct ompi_attribute_value value;
    bool deleting; /* its delete callback is running */
    struct ompi_attribute *prev, *next;
};

static struct entry *entries;

static int copy_in_c(const struct ompi_keyval *keyval, void *handle,
                     struct ompi_attribute_value *value, struct ompi_attribute_value *copy,
                     int *keep)
{
    *copy = OMPI_ATTRIBUTE_POINTER(NULL);
    return ((MPI_Comm_copy_attr_function *)keyval->copy)(handle, keyval->key, keyval->extra_state,
                                                         ompi_attribute_value_in_c(value),
                                                         &copy->pointer, keep);
}

static int discard_in_c(const struct ompi_keyval *keyval, void *handle,
                        struct ompi_attribute_value *value)
{
    return ((MPI_Comm_delete_attr_function *)keyval->discard)(
        handle, keyval->key, ompi_attribute_value_in_c(value), keyval->extra_state);
}

/* All handles are pointers, so the signatures for communicators serve the other kinds. */
const struct ompi_keyval_language ompi_keyval_language_c = {copy_in_c, discard_in_c};

static struct entry *entry_of(int key)
{
    struct entry *entry;
    HASH_FIND_INT(entries, &key, entry);
    return entry;
}

/* Keys come round again as late as they can, so that a stale one is noticed. */
static int unused_key(void)
{
    static int last = FIRST_KEY - 1;
    do
        last = last == INT_MAX ? FIRST_KEY : last + 1;
    while (entry_of(last));
    return last;
}

int ompi_keyval_create(struct ompi_keyval keyval, int *key)
{
    struct entry *entry = malloc(sizeof *entry);
    if (!entry)
        return opal_fail_memory();
    *entry = (struct entry){.keyval = keyval, .refs = 1};
    entry->keyval.key = unused_key();
    HASH_ADD_INT(entries, keyval.key, entry);
    if (!entry->hh.tbl) {
        free(entry);
        return opal_fail_memory();
    }
    *key = entry->keyval.key;
    return OPAL_OK;
}

static void release_entry(struct entry *entry)
{
    if (--entry->refs == 0) {
        HASH_DEL(entries, entry);
        free(entry);
    }
}

static int find_entry(enum ompi_attribute_kind kind, int key, struct entry **entry)
{
    static const char *const owners[] = {[OMPI_ATTRIBUTE_COMM] = "communicators",
                                         [OMPI_ATTRIBUTE_TYPE] = "datatypes",
                                         [OMPI_ATTRIBUTE_WIN] = "windows"};
    *entry = entry_of(key);
    if (key == MPI_KEYVAL_INVALID)
        return opal_fail(MPI_ERR_KEYVAL, "the keyval is MPI_KEYVAL_INVALID");
    if (!*entry)
        return opal_fail(MPI_ERR_KEYVAL, "keyval %d is predefined, freed or was never made", key);
    if ((*entry)->keyval.kind != kind)
        return opal_fail(MPI_ERR_KEYVAL, "keyval %d was made for %s, not for %s", key,
                         owners[(*entry)->keyval.kind], owners[kind]);
    return OPAL_OK;
}

int ompi_keyval_free(enum ompi_attribute_kind kind, int *key)
{
    struct entry *entry;
    int status = find_entry(kind, *key, &entry);
    if (status)
        return status;
    *key = MPI_KEYVAL_INVALID;
    if (!entry->freed) {
        entry->freed = true;
        release_entry(entry);
    }
    return OPAL_OK;
}

static struct ompi_attribute *attribute_with(const struct ompi_attributes *attributes,
                                             const struct entry *entry)
{
    struct ompi_attribute *attribute;
    DL_SEARCH_SCALAR(attributes->list, attribute, entry, entry);
    return attribute;
}

static struct ompi_attribute *attribute_create(struct entry *entry,
                                               struct ompi_attribute_value value)
{
    struct ompi_attribute *attribute = malloc(sizeof *attribute);
    if (attribute) {
        *attribute = (struct ompi_attribute){.entry = entry, .value = value};
        entry->refs++;
    }
    return attribute;
}

static void attribute_destroy(struct ompi_attribute *attribute)
{
    release_entry(attribute->entry);
    free(attribute);
}

static void remove_attribute(struct ompi_attributes *attributes, struct ompi_attribute *attribute)
{
    DL_DELETE(attributes->list, attribute);
    attribute_destroy(attribute);
}

static int callback_status(int code, const char *callback, const struct ompi_keyval *keyval)
{
    if (code == MPI_SUCCESS)
        return OPAL_OK;
    return opal_fail(code > 0 ? code : MPI_ERR_OTHER, "the %s callback of keyval %d returned %d",
                     callback, keyval->key, code);
}

/* Accepts NULL. The attribute stays if its callback fails. */
static int delete_attribute(struct ompi_attribute_owner owner, struct ompi_attribute *attribute)
{
    if (!attribute || attribute->deleting)
        return OPAL_OK;
    const struct ompi_keyval *keyval = &attribute->entry->keyval;
    if (keyval->discard) {
        attribute->deleting = true;
        int code = keyval->language->discard(keyval, owner.handle, &attribute->value);
        ompi_lock_catch_up();
        attribute->deleting = false;
        if (code != MPI_SUCCESS)
            return callback_status(code, "delete", keyval);
    }
    remove_attribute(owner.attributes, attribute);
    return OPAL_OK;
}

int ompi_attribute_set(struct ompi_attribute_owner owner, int key,
                       struct ompi_attribute_value value)
{
    struct entry *entry;
    int status = find_entry(owner.kind, key, &entry);
    if (status)
        return status;
    struct ompi_attribute *attribute = attribute_create(entry, value);
    if (!attribute)
        return opal_fail_memory();
    status = delete_attribute(owner, attribute_with(owner.attributes, entry));
    if (status)
        attribute_destroy(attribute);
    else
        DL_APPEND(owner.attributes->list, attribute);
    return status;
}

int ompi_attribute_delete(struct ompi_attribute_owner owner, int key)
{
    struct entry *entry;
    int status = find_entry(owner.kind, key, &entry);
    return status ? status : delete_attribute(owner, attribute_with(owner.attributes, entry));
}

int ompi_attribute_find(struct ompi_attribute_owner owner, int key,
                        struct ompi_attribute_value **value)
{
    struct entry *entry;
    int status = find_entry(owner.kind, key, &entry);
    struct ompi_attribute *attribute = status ? NULL : attribute_with(owner.attributes, entry);
    *value = attribute ? &attribute->value : NULL;
    return status;
}

void ompi_attribute_report(struct ompi_attribute_value *found, void *value, int *flag)
{
    *flag = found != NULL;
    if (found)
        *(void **)value = ompi_attribute_value_in_c(found);
}

int ompi_attribute_get(struct ompi_attribute_owner owner, int key, void *value, int *flag)
{
    struct ompi_attribute_value *found;
    int status = ompi_attribute_find(owner, key, &found);
    ompi_attribute_report(found, value, flag);
    return status;
}

/* Turn attribute, which is in no list and has the original's value, into its copy. */
static int run_copy_callback(struct ompi_attribute_owner from, struct ompi_attribute *attribute,
                             int *keep)
{
    const struct ompi_keyval *keyval = &attribute->entry->keyval;
    *keep = keyval->copy == (ompi_keyval_function *)MPI_COMM_DUP_FN;
    if (*keep)
        return OPAL_OK;
    struct ompi_attribute *original = attribute_with(from.attributes, attribute->entry);
    if (!original)
        return OPAL_OK;
    int code =
        keyval->language->copy(keyval, from.handle, &original->value, &attribute->value, keep);
    ompi_lock_catch_up();
    return callback_status(code, "copy", keyval);
}

/* The attributes that may be copied, in a list that no callback can change. */
static int list_candidates(const struct ompi_attributes *from, struct ompi_attributes *candidates)
{
    const struct ompi_attribute *original;
    DL_FOREACH(from->list, original) {
        if (!original->entry->keyval.copy)
            continue;
        struct ompi_attribute *attribute = attribute_create(original->entry, original->value);
        if (!attribute)
            return opal_fail_memory();
        DL_APPEND(candidates->list, attribute);
    }
    return OPAL_OK;
}

/* The callbacks that made the copies so far get them back. */
static void undo_copies(struct ompi_attribute_owner to)
{
    while (ompi_attributes_clear(to) != OPAL_OK)
        remove_attribute(to.attributes, to.attributes->list->prev);
}

int ompi_attributes_copy(struct ompi_attribute_owner from, struct ompi_attribute_owner to)
{
    struct ompi_attributes candidates = {0};
    int status = list_candidates(from.attributes, &candidates);
    while (!status && candidates.list) {
        struct ompi_attribute *attribute = candidates.list;
        int keep;
        status = run_copy_callback(from, attribute, &keep);
        DL_DELETE(candidates.list, attribute);
        if (!status && keep)
            DL_APPEND(to.attributes->list, attribute);
        else
            attribute_destroy(attribute);
    }
    ompi_attributes_drop(&candidates);
    if (status)
        undo_copies(to);
    return status;
}

int ompi_attributes_clear(struct ompi_attribute_owner owner)
{
    int status = OPAL_OK;
    while (!status && owner.attributes->list) {
        struct ompi_attribute *newest = owner.attributes->list->prev;
        if (newest->deleting)
            return opal_fail(MPI_ERR_OTHER, "an object cannot be freed by its own delete callback");
        status = delete_attribute(owner, newest);
    }
    return status;
}

void ompi_attributes_drop(struct ompi_attributes *attributes)
{
    while (attributes->list)
        remove_attribute(attributes, attributes->list);
}
