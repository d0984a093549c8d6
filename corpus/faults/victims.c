/* Each fault of `vouch faults` changes what one of these functions does, and most change what the program prints.
   The loops count in volatile variables, so that few faults make them run for ever. */
int printf(const char *, ...);
#define VICTIM __attribute__((noinline)) /* or main would fold away what a fault breaks */
int last_seen;
volatile int device;

VICTIM int sum_to(int n) {
    int sum = 0;
    for (volatile int i = 0; i <= n; i++) sum += i;
    return sum;
}

VICTIM int larger(int a, int b) {
    int result = a;
    if (b > a) result = b;
    return result;
}

VICTIM int positive_part(int x) {
    int result = 0;
    if (x > 0) result = x;
    return result;
}

VICTIM long swap_times(long a, long b, volatile int times) {
    while (times-- > 0) {
        long old = a;
        a = b;
        b = old;
    }
    return a - b;
}

VICTIM long last_but_one(long x, volatile int times) {
    long previous;
    do {
        previous = x;
        x += 3;
    } while (--times > 0);
    return previous;
}

VICTIM int quarter(int x) { return x / 4; }
VICTIM int low_byte(int x) { return (unsigned char)x; }
VICTIM void remember(int x) { last_seen = x; }
VICTIM int is_below(unsigned long a, unsigned long b) { return a < b; }
VICTIM unsigned quotient(unsigned a, unsigned b) { return a / b; }
VICTIM int shift(int x, int n) { return x >> n; }
VICTIM long widen(signed char *p) { return *p; }

VICTIM void report_below(unsigned long a, unsigned long b) {
    if (a < b) printf("below\n");
}

/* Only a proof sees this load go: no output depends on it. */
VICTIM void acknowledge(void) { device; }

VICTIM void bump(int *p) { ++*p; }

VICTIM int bumped_apart(int a, int b) {
    int x = a, y = b;
    bump(&x);
    bump(&y);
    return x * 10 + y;
}

VICTIM long around_call(long a, long b) {
    printf("%s\n", "between");
    return a - b;
}

/* More values cross the call than there are callee-saved registers. */
VICTIM long crowded(long *p) {
    long a = p[0], b = p[1], c = p[2], d = p[3], e = p[4], f = p[5], g = p[6], h = p[7];
    long i = p[8], j = p[9], k = p[10], l = p[11], m = p[12], n = p[13], o = p[14];
    acknowledge();
    return a ^ b ^ c ^ d ^ e ^ f ^ g ^ h ^ i ^ j ^ k ^ l ^ m ^ n ^ o;
}

VICTIM int days_in(int month) {
    switch (month) {
    case 1: return 31;
    case 2: return 28;
    case 3: return 31;
    case 4: return 30;
    case 5: return 31;
    case 6: return 30;
    }
    return 0;
}

VICTIM int pick(int i) {
    int table[2];
    table[0] = 4;
    table[1] = 7;
    return table[i & 1];
}

VICTIM double plus_zero(double x) { return x + 0.0; }
VICTIM int at_most(double a, double b) { return a <= b; }
VICTIM double to_double(unsigned long x) { return x; }
VICTIM unsigned scramble(unsigned x) { return x * 40503u; }
VICTIM int narrow(long x) { return x; }
VICTIM long widen_half(unsigned short *p) { return *p; }

VICTIM long take(long *p, int wanted) {
    long old = *p;
    *p = 0;
    return wanted ? old * old : -1;
}

VICTIM int read_through(volatile int *p) { return *p; }
VICTIM int read_own(int x) { return read_through(&x); }

/* One arm has to jump to the end of the loop. */
VICTIM long zigzag(volatile long *p, long count) {
    long sum = 0;
    do {
        if (count & 1) sum += *p;
        else sum ^= *p * *p;
        sum *= 5;
    } while (--count > 0);
    return sum;
}

VICTIM int has_flag(long flags) {
    if (flags & 1l << 40) return read_own(3);
    return 0;
}

VICTIM long powers(long x) {
    printf("%ld ", x * x);
    printf("%ld ", x * x * x);
    printf("%ld ", x ^ 5);
    printf("%ld\n", x | 8);
    return x + 1;
}

long corner[2] = {3, 4};
VICTIM long second_coordinate(void) { return corner[1]; }

static inline int sign_of(long x) {
    if (x < 0) return -1;
    return 1;
}

static inline long difference(long a, long b) { return a - b; }
VICTIM long inlines(long a, long b) { return difference(a, b) * sign_of(a); }

int main(void) {
    unsigned short half = 65535;
    long bits[15] = {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384};
    signed char byte = -5;
    remember(9);
    acknowledge();
    report_below(1, -1ul);
    printf("%d %d %d %ld %ld\n", sum_to(4), larger(1, 2), larger(2, 1), swap_times(7, 2, 3), last_but_one(0, 4));
    printf("%d %d %d %d\n", quarter(-7), low_byte(300), last_seen, is_below(1, -1ul));
    printf("%u %d %ld %d\n", quotient(-2u, 2), shift(-8, 1), widen(&byte), positive_part(6));
    printf("%d %ld %ld %d %d\n", bumped_apart(9, 4), around_call(8, 5), crowded(bits), days_in(6), pick(1));
    printf("%g %d %g\n", plus_zero(-0.0), at_most(__builtin_nan(""), 1), to_double(-1ul));
    printf("%u %d %ld\n", scramble(-1u), narrow(1l << 32) == 0, widen_half(&half));
    printf("%ld %d %ld\n", take(&bits[3], 1), read_own(77), zigzag(&bits[1], 3));
    printf("%d %ld %ld\n", has_flag(1l << 40), inlines(9, 2), powers(3));
    printf("%ld\n", second_coordinate());
    return 0;
}
