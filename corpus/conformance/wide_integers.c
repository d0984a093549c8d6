/* __int128 as a pair of words, and the builtins that count bits or detect overflow, on boundary values. */
#include <stdio.h>
typedef unsigned __int128 u128;
static unsigned long hash;
static void mix(u128 v) { hash = (hash * 31 + (unsigned long)v) * 1000003 + (unsigned long)(v >> 64); hash ^= hash >> 29; }
static void show(const char *what) { printf("%s %lx\n", what, hash); hash = 0; }
static const u128 values[] = { 0, 1, 3, 0x7f, 0x80, 0x7fffffff, 0x80000000, 0xffffffff, -1ul >> 1, 1ul << 63, -1ul,
    (u128)1 << 64, (u128)0x0123456789abcdef << 60 | 77, (u128)1 << 127, -(u128)1 >> 1, -(u128)5, -(u128)1 };
#define COUNT (int)(sizeof values / sizeof *values)
#define PAIRS(name, ...) for (int i = 0; i < COUNT; i++) for (int j = 0; j < COUNT; j++) { \
    u128 a = values[i], b = values[j]; __int128 x = a, y = b; (void)x, (void)y; __VA_ARGS__; } show(name)
#define CHECK(op, A, B, R) { R r; mix(__builtin_##op##_overflow((A)a, (B)b, &r)); mix(r); }
#define CHECKS(A, B, R) PAIRS(#A " " #B " " #R, CHECK(add, A, B, R) CHECK(sub, A, B, R) CHECK(mul, A, B, R))
struct wide { char c; __int128 a : 100; u128 b : 27; long odd : 40; };
int main(void) {
    PAIRS("arithmetic", mix(a + b); mix(a - b); mix(a * b); mix(a & ~b); mix(-a ^ b); mix((__int128)(long)a * (int)b));
    PAIRS("division", if (b && (y != -1 || a << 1)) { mix(a / b); mix(a % b); mix(x / y); mix(x % y); });
    PAIRS("comparison", mix(a < b); mix(a >= b); mix(x < y); mix(x <= y); mix(x > y); mix(a == b); mix(!a || b));
    PAIRS("shift", int n = (i * COUNT + j) % 128; mix(a << n); mix(a >> n); mix(x >> n); mix(x >> 64); mix(a << 7));
    PAIRS("float", mix((double)x < (float)y); mix((u128)((long double)a / 2)); mix((__int128)((double)x / 4)));
    PAIRS("fields", struct wide w = { 1, x, b, y }; w.b += 9; mix(w.a); mix(w.b); mix(w.odd); mix(w.a = y));
    PAIRS("switch", switch (x) { case -5: mix(1); break; case 3 ... 0x80: mix(2); break; case (__int128)1 << 64: mix(3); });
    PAIRS("counts", unsigned long v = a ^ b << 9; mix(__builtin_popcountl(v)); mix(__builtin_popcount(v));
          mix(__builtin_parityl(v)); mix(__builtin_ffs(v)); mix(__builtin_clrsbl(v)); mix(__builtin_clrsb(v));
          if (v) mix(__builtin_clzl(v) * 64 + __builtin_ctzl(v)); mix(__builtin_clz(v | 1)));
    PAIRS("swaps", mix(__builtin_bswap16(a + j)); mix(__builtin_bswap32(a + j)); mix(__builtin_bswap64(a * b)));
    CHECKS(int, int, int);
    CHECKS(unsigned, unsigned, int);
    CHECKS(int, unsigned, signed char);
    CHECKS(long, long, long);
    CHECKS(unsigned long, unsigned long, unsigned long);
    CHECKS(unsigned long, unsigned long, long);
    CHECKS(long, unsigned long, unsigned);
    CHECKS(unsigned, int, long);
    CHECKS(u128, unsigned long, u128);
    CHECKS(__int128, __int128, __int128);
    CHECKS(__int128, u128, __int128);
    CHECKS(long, __int128, u128);
    CHECKS(u128, int, short);
    enum { FOLDED = __builtin_clz(256) + __builtin_popcountll(-1) + __builtin_bswap16(0x100) };
    struct { unsigned long bits : 40; } odd = { 0xffffffffff };
    printf("%d %lx %lx\n", FOLDED, (long)(odd.bits + 1), (long)(odd.bits << 8));
}
