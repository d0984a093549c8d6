/* Overriding, ranges, elided braces and constant expressions, in static and automatic objects alike. */
#include <stdio.h>
#include <stddef.h>
static void dump(const void *p, size_t n) {
    for (size_t i = 0; i < n; i++) printf("%02x", ((const unsigned char *)p)[i]);
    printf(" ");
}
struct pair { short a, b; };
struct nest { char tag[4]; union { int i; char c[4]; }; struct { short x, y; }; struct pair p[2]; };
struct bits { unsigned a : 3; int b : 5; unsigned c : 24; };
#define BOTH(declarator, ...) { static declarator = __VA_ARGS__; dump(&v, sizeof v); } \
    { declarator = __VA_ARGS__; dump(&v, sizeof v); puts(""); }
static int table[5] = { 1, 2, 3, 4, 5 };
static const int three = 3;
static const struct pair origin = { 8, 9 };
static struct { int n; int *at; const char *text; long number; struct pair copy; int tail[]; } linked =
    { three * 2, &table[three] - 1, "abcdef" + 2, (long)&((struct nest *)0)->p[1].b, origin, { 7, 8 } };
static int *literal = (int[]){ 4, [3] = 6 };
int main(void) {
    BOTH(struct nest v, { "ab", 1, 2, 3, 4, 5, 6 })
    BOTH(struct nest v, { .i = -1, .c[1] = 2, 3, .y = 4, 5, .p[1] = { 6, 7 }, .p[1] = { 8 } })
    BOTH(struct pair v[], { [1 ... 3].b = 1, 2, [2] = { 3 }, [0].a = 4 })
    BOTH(char v[2][3][2], { [0 ... 1][1 ... 2] = { 5, 6 }, [1][1] = "a" })
    BOTH(struct bits v[2], { 9, -3, 0x123456, [0].b = 1, [1] = { .c = 1 } })
    BOTH(short v[12], { 1, 2, 3, 4, 5, 6, 7, 8, 9, [2] = 0 })
    BOTH(unsigned short v[], { u"é😀" })
    BOTH(char v[3], "abc")
    BOTH(float v[], { 1.0 / 3, -0.0, 1e-45, 0x1.8p1, 16777217, __builtin_inf(), 1 / 2 })
    BOTH(long double v, { 0.1L + 1 })
    BOTH(_Complex float v, (1 + 2i) * (3.0f - 1.0fi))
    int calls = 0, once[4] = { [0 ... 3] = ++calls };
    printf("%d %d %d %d %s %ld %d %d %d\n", calls, once[3], linked.n, *linked.at, linked.text, linked.number,
           linked.copy.b, linked.tail[1], literal[3]);
}
