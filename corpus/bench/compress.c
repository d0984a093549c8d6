/* A compressor and its inverse: matches from hash chains, written as gamma codes to a bit stream. */
#include <stdint.h>
#include <stdio.h>

enum { SIZE = 50000, WINDOW = 4096, HASH_BITS = 12, SHORTEST = 3, LONGEST = 130, PROBES = 12 };

struct bits {
    uint8_t *bytes;
    size_t position;
    uint64_t buffer;
    int count;
};

static void put_bits(struct bits *out, uint32_t value, int count) {
    out->buffer = out->buffer << count | value;
    for (out->count += count; out->count >= 8; out->count -= 8)
        out->bytes[out->position++] = out->buffer >> (out->count - 8);
}

static uint32_t get_bits(struct bits *in, int count) {
    for (; in->count < count; in->count += 8) in->buffer = in->buffer << 8 | in->bytes[in->position++];
    in->count -= count;
    return in->buffer >> in->count & ((1u << count) - 1);
}

static void put_gamma(struct bits *out, uint32_t value) {
    int width = 0;
    while (value >> width > 1) width++;
    put_bits(out, value, 2 * width + 1);
}

static uint32_t get_gamma(struct bits *in) {
    int width = 0;
    while (!get_bits(in, 1)) width++;
    return 1u << width | get_bits(in, width);
}

static unsigned hash(const uint8_t *p) { return (p[0] << 16 | p[1] << 8 | p[2]) * 2654435761u >> (32 - HASH_BITS); }

size_t compress(uint8_t *packed, const uint8_t *data, int size) {
    static int heads[1 << HASH_BITS], earlier[WINDOW];
    struct bits out = {packed, 0, 0, 0};
    for (int i = 0; i < 1 << HASH_BITS; i++) heads[i] = -WINDOW;
    for (int at = 0; at < size;) {
        int best = 1, distance = 0, most = size - at < LONGEST ? size - at : LONGEST;
        int candidate = most >= SHORTEST ? heads[hash(data + at)] : -WINDOW;
        for (int probe = 0; probe < PROBES && at - candidate < WINDOW; probe++) {
            int length = 0;
            while (length < most && data[candidate + length] == data[at + length]) length++;
            if (length >= SHORTEST && length > best) best = length, distance = at - candidate;
            candidate = earlier[candidate % WINDOW];
        }
        if (distance) {
            put_gamma(&out, best - 1);
            put_bits(&out, distance, 12);
        } else {
            put_bits(&out, 256 | data[at], 9);
        }
        for (; best > 0; best--, at++)
            if (at + SHORTEST <= size) {
                unsigned h = hash(data + at);
                earlier[at % WINDOW] = heads[h];
                heads[h] = at;
            }
    }
    put_bits(&out, 0, 7);
    return out.position;
}

void expand(uint8_t *data, size_t size, uint8_t *packed) {
    struct bits in = {packed, 0, 0, 0};
    for (uint8_t *end = data + size; data < end;) {
        uint32_t code = get_gamma(&in);
        if (code == 1) {
            *data++ = get_bits(&in, 8);
            continue;
        }
        const uint8_t *from = data - get_bits(&in, 12);
        for (uint32_t length = code + 1; length--;) *data++ = *from++;
    }
}

uint32_t adler32(const uint8_t *data, size_t size) {
    uint32_t low = 1, high = 0;
    for (size_t i = 0; i < size; i++) {
        low = (low + data[i]) % 65521;
        high = (high + low) % 65521;
    }
    return high << 16 | low;
}

int main(void) {
    static uint8_t data[SIZE], packed[2 * SIZE], copy[SIZE];
    uint32_t state = 99;
    for (int letters = 4; letters <= 16; letters *= 4) {
        for (int at = 0; at < SIZE;) {
            state = state * 22695477 + 1;
            int back = 1 + (state >> 8) % 900, run = state >> 28;
            if (run < 8 || back > at) data[at++] = 'a' + (state >> 20) % letters;
            else
                for (; run > 0 && at < SIZE; run--, at++) data[at] = data[at - back];
        }
        size_t size = compress(packed, data, SIZE);
        expand(copy, SIZE, packed);
        printf("%zu bytes, %08x, %08x\n", size, (unsigned)adler32(data, SIZE), (unsigned)adler32(copy, SIZE));
    }
    return 0;
}
