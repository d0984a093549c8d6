/* Lifetimes, cleanups and variable-length arrays across every kind of jump. */
#include <stdio.h>
static void done(int *p) { printf("[%d]", *p); }
#define GUARD(name, value) int name __attribute__((cleanup(done))) = value
static int cleanups(int n) {
    GUARD(outer, 0);
    for (GUARD(i, 1); i < 5; i++) {
        GUARD(inner, i * 10);
        if (i == 1) continue;
        if (i == n) goto out;
        if (i == 3) return outer = 7, inner++;
    }
out:
    return ({ GUARD(last, 99); last + 1; });
}
static int into_block(int skip) {
    int *kept = 0, turns = 0;
    if (skip) goto inside;
    {
    again:;
        int x;
        if (kept) return turns;
    inside:
        x = 5, kept = &x;
        turns += *kept;
        goto again;
    }
}
static int duff(int n) {
    int total = 0;
    switch (n % 3) {
        int seen;
        do {
            int step;
        case 0: step = 1, total += step;
        case 2: seen = 10, total += seen;
        case 1: step = 100, total += step;
        } while ((n -= 3) > 0);
    }
    return total;
}
static long arrays(int n) {
    long sum = 0;
again:;
    _Alignas(64) char bytes[n];
    bytes[n - 1] = 1;
    sum += sizeof bytes + bytes[n - 1] + (unsigned long)bytes % 64;
    if (--n) goto again;
    return sum;
}
static int machine(const char *code) {
    static void *const table[] = { &&stop, &&twice, &&next };
    static const int distance = &&next - &&next;
    int value = 1 + distance;
    goto *table[*code++];
twice: { int copy = value; value += copy; goto *table[*code++]; }
next: value++; goto *table[*code++];
stop: return value;
}
#define FIRST_ODD(a) ({ __label__ found; int i = 0; for (;; i++) if (a[i] & 1) goto found; found: a[i]; })
int main(void) {
    printf(" %d\n", cleanups(2));
    printf(" %d\n", cleanups(4));
    int a[] = { 2, 4, 7 }, b[] = { 9 };
    _Alignas(128) int aligned = 3;
    printf("%d %d %d %d %ld\n", into_block(0), into_block(1), duff(7), duff(5), arrays(50));
    printf("%d %d %lu\n", machine("\1\2\1"), FIRST_ODD(a) + FIRST_ODD(b), (unsigned long)&aligned % 128 + aligned);
    for (int i = 0; i < 3; i++) printf("%d ", ({ if (i == 1) continue; i ?: 8; }));
    puts("");
}
