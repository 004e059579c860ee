/* SPDX-License-Identifier: BSD-3-Clause */
#include "opal/util/memory.h"

#include "opal/util/log.h"

#include <event2/event.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static bool vital;

void opal_error_set_no_memory(void)
{
    if (vital) {
        opal_warn("out of memory");
        _exit(EXIT_FAILURE);
    }
    opal_error_set("out of memory");
}

void *opal_reallocate(void *old, size_t size)
{
    void *memory = realloc(old, size);
    if (!memory && size)
        opal_error_set_no_memory();
    return memory;
}

static void *allocate(size_t size)
{
    return opal_reallocate(NULL, size);
}

void opal_memory_make_vital(void)
{
    vital = true;
    event_set_mem_functions(allocate, opal_reallocate, free);
}

int opal_memory_check(size_t size)
{
    void *room = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return opal_fail_memory();
    munmap(room, size);
    return OPAL_OK;
}

void *opal_grow(void *items, size_t count, size_t item_size)
{
    if (malloc_usable_size(items) / item_size > count)
        return items;
    return reallocarray(items, 2 * count + 1, item_size);
}

/* glibc's fclose() succeeds even if it has lost the text. */
int opal_memstream_close(FILE *stream, char **text, int status)
{
    bool failed = ferror(stream);
    if ((fclose(stream) || failed || !*text) && !status)
        status = opal_fail_memory();
    if (status) {
        free(*text);
        *text = NULL;
    }
    return status;
}
