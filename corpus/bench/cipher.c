/* Ciphers and checksums: ChaCha20, XTEA in CBC mode, RC4 and CRC-32. */
#include <stdint.h>
#include <stdio.h>

#define SIZE 32768
#define ROTATE(x, n) ((x) << (n) | (x) >> (32 - (n)))

static uint32_t read32(const uint8_t *p) { return p[0] | p[1] << 8 | p[2] << 16 | (uint32_t)p[3] << 24; }

static void write32(uint8_t *p, uint32_t word) {
    for (int i = 0; i < 4; i++) p[i] = word >> 8 * i;
}

static inline void quarter_round(uint32_t x[16], int a, int b, int c, int d) {
    x[a] += x[b], x[d] ^= x[a], x[d] = ROTATE(x[d], 16);
    x[c] += x[d], x[b] ^= x[c], x[b] = ROTATE(x[b], 12);
    x[a] += x[b], x[d] ^= x[a], x[d] = ROTATE(x[d], 8);
    x[c] += x[d], x[b] ^= x[c], x[b] = ROTATE(x[b], 7);
}

static void chacha_block(uint8_t out[64], const uint32_t state[16]) {
    uint32_t x[16];
    for (int i = 0; i < 16; i++) x[i] = state[i];
    for (int round = 0; round < 20; round += 2) {
        quarter_round(x, 0, 4, 8, 12);
        quarter_round(x, 1, 5, 9, 13);
        quarter_round(x, 2, 6, 10, 14);
        quarter_round(x, 3, 7, 11, 15);
        quarter_round(x, 0, 5, 10, 15);
        quarter_round(x, 1, 6, 11, 12);
        quarter_round(x, 2, 7, 8, 13);
        quarter_round(x, 3, 4, 9, 14);
    }
    for (int i = 0; i < 16; i++) write32(out + 4 * i, x[i] + state[i]);
}

void chacha(uint8_t *data, size_t length, const uint8_t key[32], uint32_t nonce) {
    uint32_t state[16] = {0x61707865, 0x3320646e, 0x79622d32, 0x6b206574};
    uint8_t stream[64];
    for (int i = 0; i < 8; i++) state[4 + i] = read32(key + 4 * i);
    state[13] = nonce;
    for (size_t at = 0; at < length; at += 64, state[12]++) {
        chacha_block(stream, state);
        for (size_t i = 0; i < 64 && at + i < length; i++) data[at + i] ^= stream[i];
    }
}

void xtea_cbc(uint8_t *data, size_t length, const uint8_t key[16], unsigned rounds) {
    uint32_t k[4], left = 0, right = 0;
    for (int i = 0; i < 4; i++) k[i] = read32(key + 4 * i);
    for (; length >= 8; data += 8, length -= 8) {
        uint32_t sum = 0;
        left ^= read32(data);
        right ^= read32(data + 4);
        for (unsigned i = 0; i < rounds; i++) {
            left += ((right << 4 ^ right >> 5) + right) ^ (sum + k[sum & 3]);
            sum += 0x9e3779b9;
            right += ((left << 4 ^ left >> 5) + left) ^ (sum + k[sum >> 11 & 3]);
        }
        write32(data, left);
        write32(data + 4, right);
    }
}

void rc4(uint8_t *data, unsigned length, const uint8_t *key, unsigned key_length) {
    uint8_t s[256], i = 0, j = 0;
    for (unsigned n = 0; n < 256; n++) s[n] = n;
    for (unsigned n = 0; n < 256; n++) {
        uint8_t kept = s[n];
        j += kept + key[n % key_length];
        s[n] = s[j];
        s[j] = kept;
    }
    j = 0;
    for (unsigned n = 0; n < length; n++) {
        uint8_t kept = s[++i];
        j += kept;
        s[i] = s[j];
        s[j] = kept;
        data[n] ^= s[(uint8_t)(s[i] + kept)];
    }
}

uint32_t crc32(const uint8_t *data, size_t length) {
    static uint32_t table[256];
    if (!table[1])
        for (uint32_t n = 0; n < 256; n++) {
            uint32_t c = n;
            for (int bit = 0; bit < 8; bit++) c = c & 1 ? 0xedb88320 ^ c >> 1 : c >> 1;
            table[n] = c;
        }
    uint32_t crc = 0xffffffff;
    for (size_t i = 0; i < length; i++) crc = table[(crc ^ data[i]) & 255] ^ crc >> 8;
    return ~crc;
}

int main(void) {
    static uint8_t data[SIZE];
    uint8_t key[32];
    for (int i = 0; i < 32; i++) key[i] = i * 7 + 1;
    for (int i = 0; i < SIZE; i++) data[i] = i ^ i >> 8;
    for (uint32_t pass = 0; pass < 2; pass++) {
        for (uint32_t nonce = 0; nonce < 2; nonce++) chacha(data, SIZE - pass, key, 2 * pass + nonce);
        printf("chacha %08x\n", (unsigned)crc32(data, SIZE));
        xtea_cbc(data, SIZE / 2, key + pass, 32);
        printf("xtea %08x\n", (unsigned)crc32(data, SIZE));
        rc4(data, SIZE, key, 13 + pass);
        printf("rc4 %08x\n", (unsigned)crc32(data, SIZE));
    }
    return 0;
}
