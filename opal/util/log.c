/* SPDX-License-Identifier: BSD-3-Clause */
#include "opal/util/log.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

/* It may have to say that there is no memory. Then only the start of a long text is written. */
OPAL_PRINTF(2, 0) static void write_line(const char *origin, const char *format, va_list args)
{
    int saved = errno;
    char start[1024], *text = NULL;
    va_list again;
    va_copy(again, args);
    if (vsnprintf(start, sizeof start, format, args) >= (int)sizeof start &&
        vasprintf(&text, format, again) < 0)
        text = NULL;
    va_end(again);
    const char *body = text ? text : start;
    struct iovec parts[] = {
        {(char *)origin, strlen(origin)}, {": ", 2}, {(char *)body, strlen(body)}, {"\n", 1}};
    TEMP_FAILURE_RETRY(writev(STDERR_FILENO, parts, OPAL_COUNT_OF(parts)));
    free(text);
    errno = saved;
}

void opal_warn(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    write_line(program_invocation_short_name, format, args);
    va_end(args);
}

void opal_trace(const char *topic, const char *format, ...)
{
    char host[HOST_NAME_MAX + 1] = "";
    char origin[sizeof host + 64];
    gethostname(host, sizeof host - 1);
    snprintf(origin, sizeof origin, "[%s:%d] %s", host, getpid(), topic);

    va_list args;
    va_start(args, format);
    write_line(origin, format, args);
    va_end(args);
}
