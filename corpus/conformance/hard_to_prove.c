/* Each function needs a piece of the validator's reasoning that most code does without. */
int printf(const char *, ...);
#define KEPT __attribute__((noinline))

KEPT float pinned_value(unsigned char x) { return x == 2 ? (float)x : 7; }

KEPT float low_bits_of_two_values(int c, float f) {
    long x = c ? 0 : -9223372036854775807 - 1;
    printf("%d\n", c);
    return f + (short)x;
}

KEPT double float_of_an_identity(unsigned long x, unsigned long y) { return x * y & ~(x * y); }

KEPT short small_remainder(signed char a, signed char b) {
    int r = b ? a % b : 1;
    return (signed char)r;
}

KEPT unsigned long remainder_of_less(int x) { return x >= 0 && x < 2 ? x % 12946984169831014705ul : 5; }

long sum;
KEPT void store_behind_a_lifetime(long *out) {
    {
        long local = 3, *volatile alias = &local;
        *alias = 4;
        sum = sum * 31 + local;
    }
    sum = sum * 31 + 1;
    *out = sum;
}

KEPT int two_ways_in(int n, int skip) {
    int total = 0, less = n - 1;
    if (skip) goto second;
    for (;;) {
        total += less - 1;
    second:
        if (++total > 20) return total;
    }
}

struct seven { int a[7]; };
KEPT void copy_then_swap(struct seven *p, struct seven *q) {
    *q = *p;
    struct seven t = *p;
    *p = *q;
    *q = t;
}

KEPT int count_to_a_product(const int *p, int rows, int columns) {
    int total = 0;
    for (int i = 0; i < rows * (columns - 1); i++) total = total * 31 + p[i];
    return total;
}

KEPT void reload_behind_a_long_counter(int *p, int *q, int start) {
    for (long i = -start; i < 3; i++) p[i] += *q, p[i] ^= *q;
}

KEPT int stack_argument_before_the_frame(int a, int b, int c, int d, int e, int f, int g, int h, int *p) {
    if (a) return *p = b;
    int local[2] = {c + d + e, f + g + h};
    return printf("%.0s", (char *)local);
}

int seen;
KEPT int same_store_on_both_arms(int x, int c, int *other) {
    if (c) *other = 1, seen = x;
    else seen = x;
    return seen;
}

KEPT int load_after_a_lifetime(int *p, int x) {
    {
        int local, *volatile alias = &local;
        *alias = 1;
        *p = x;
    }
    return *p;
}

KEPT int quotient_by_a_difference(int a, int b, signed char c) {
    unsigned long divisor = a ^ b, quotient = divisor ? 1 / divisor : 1;
    return (signed char)quotient * c;
}

KEPT int phi_of_a_settled_test(int x, int c, signed char y) {
    if (x) {
        int both = c ? x != 0 : 1;
        printf("%d", c);
        return both + (y < 0);
    }
    return 0;
}

int main(void) {
    struct seven p = {{1, 2, 3, 4}}, q = {{5}};
    long stored;
    float low = low_bits_of_two_values(0, 1.5f);
    reload_behind_a_long_counter(p.a + 1, q.a, 1);
    copy_then_swap(&p, &q);
    store_behind_a_lifetime(&stored);
    printf("%g %g %d %lu\n", pinned_value(2), low, small_remainder(-7, 4), remainder_of_less(1));
    printf("%ld %d %d %d\n", stored, two_ways_in(5, 1), q.a[3], count_to_a_product(p.a, 2, 3));
    return 0;
}
