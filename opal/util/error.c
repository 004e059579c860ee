/* SPDX-License-Identifier: BSD-3-Clause */
#include "opal/util/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { TEXT_MAX = 2048 };

static _Thread_local char text[TEXT_MAX];

static void set_text(const char *cause, const char *format, va_list args)
{
    char draft[TEXT_MAX / 4 * 3]; /* the arguments may point into text */
    vsnprintf(draft, sizeof draft, format, args);
    snprintf(text, sizeof text, "%s%s%s", draft, cause ? ": " : "", cause ? cause : "");
}

void opal_error_set(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    set_text(NULL, format, args);
    va_end(args);
}

void opal_error_set_errno(const char *format, ...)
{
    int saved = errno;
    va_list args;
    va_start(args, format);
    set_text(strerror(saved), format, args);
    va_end(args);
    errno = saved;
}

const char *opal_error_text(void)
{
    return text;
}
