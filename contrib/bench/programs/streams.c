/* SPDX-License-Identifier: BSD-3-Clause */
/* "streams write BYTES" prints lines, and "streams read BYTES" expects that much input. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LINE = 80, LINES = 800 };

int main(int argc, char **argv)
{
    static char buffer[LINE * LINES];
    if (argc != 3)
        return 2;
    size_t left = strtoul(argv[2], NULL, 10), done;
    if (strcmp(argv[1], "read") == 0) {
        while ((done = fread(buffer, 1, sizeof buffer, stdin)))
            left -= done;
        return left != 0;
    }
    for (size_t i = 0; i < sizeof buffer; i++)
        buffer[i] = i % LINE == LINE - 1 ? '\n' : 'x';
    while (left && (done = fwrite(buffer, 1, left < sizeof buffer ? left : sizeof buffer, stdout)))
        left -= done;
    return left != 0;
}
