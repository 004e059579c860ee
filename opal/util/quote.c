/* SPDX-License-Identifier: BSD-3-Clause */
/* The part of text.h that writes for other programs. */
#include "opal/util/text.h"

#include <string.h>

void opal_put_shell_word(FILE *out, const char *text)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789_-+=.,:/@%";
    if (*text && !text[strspn(text, plain)]) {
        fputs(text, out);
        return;
    }
    putc('\'', out);
    for (; *text; text++) {
        if (*text == '\'')
            fputs("'\\''", out);
        else
            putc(*text, out);
    }
    putc('\'', out);
}

size_t opal_utf8_length(const char *bytes, size_t length)
{
    static const uint32_t smallest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    unsigned char first = *bytes;
    if (first < 0x80)
        return 1;
    size_t count = first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : 2;
    if (first < 0xc0 || first > 0xf4 || count > length)
        return 0;

    uint32_t code = first & (0x7f >> count);
    for (size_t i = 1; i < count; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < smallest[count] || code > 0x10ffff || surrogate ? 0 : count;
}

void opal_put_json_string(FILE *out, const char *bytes, size_t length)
{
    static const char *const escapes[0x100] = {
        ['"'] = "\\\"", ['\\'] = "\\\\", ['\n'] = "\\n", ['\r'] = "\\r", ['\t'] = "\\t"};
    putc('"', out);
    for (size_t at = 0; at < length;) {
        unsigned char c = bytes[at];
        size_t count = opal_utf8_length(bytes + at, length - at);
        if (count == 0)
            fputs("\xef\xbf\xbd", out);
        else if (escapes[c])
            fputs(escapes[c], out);
        else if (c < ' ')
            fprintf(out, "\\u%04x", c);
        else
            fwrite_unlocked(bytes + at, 1, count, out);
        at += OPAL_MAX(count, 1);
    }
    putc('"', out);
}
