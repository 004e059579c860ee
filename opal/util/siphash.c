/* SPDX-License-Identifier: BSD-3-Clause */
#include "opal/util/siphash.h"

static uint64_t rotate(uint64_t word, int bits)
{
    return word << bits | word >> (64 - bits);
}

static void mix(uint64_t *sum, uint64_t *other, int bits)
{
    *sum += *other;
    *other = rotate(*other, bits) ^ *sum;
}

static void run_rounds(uint64_t v[4], int count)
{
    while (count--) {
        mix(&v[0], &v[1], 13);
        mix(&v[2], &v[3], 16);
        v[0] = rotate(v[0], 32);
        mix(&v[0], &v[3], 21);
        mix(&v[2], &v[1], 17);
        v[2] = rotate(v[2], 32);
    }
}

static void absorb(uint64_t v[4], uint64_t word)
{
    v[3] ^= word;
    run_rounds(v, 2);
    v[0] ^= word;
}

uint64_t opal_siphash(struct opal_siphash_key key, const void *bytes, size_t size)
{
    uint64_t v[] = {key.words[0] ^ 0x736f6d6570736575, key.words[1] ^ 0x646f72616e646f6d,
                    key.words[0] ^ 0x6c7967656e657261, key.words[1] ^ 0x7465646279746573};
    uint64_t word = 0;
    for (size_t i = 0; i < size; i++) {
        word |= (uint64_t)((const uint8_t *)bytes)[i] << i % 8 * 8;
        if (i % 8 == 7) {
            absorb(v, word);
            word = 0;
        }
    }
    absorb(v, word | (uint64_t)size << 56);
    v[2] ^= 0xff;
    run_rounds(v, 4);
    return v[0] ^ v[1] ^ v[2] ^ v[3];
}
