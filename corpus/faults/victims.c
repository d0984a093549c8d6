/* Each fault of `vouch faults` changes what one of these functions does, and what the program prints.
   The loops count in volatile variables, so that few faults make them run for ever. */
int printf(const char *, ...);

int last_seen;
volatile int device;

int sum_to(int n) {
    int sum = 0;
    for (volatile int i = 0; i <= n; i++) sum += i;
    return sum;
}

int larger(int a, int b) {
    int result = a;
    if (b > a) result = b;
    return result;
}

int positive_part(int x) {
    int result = 0;
    if (x > 0) result = x;
    return result;
}

long swap_times(long a, long b, volatile int times) {
    while (times-- > 0) {
        long old = a;
        a = b;
        b = old;
    }
    return a - b;
}

long last_but_one(long x, volatile int times) {
    long previous;
    do {
        previous = x;
        x += 3;
    } while (--times > 0);
    return previous;
}

int quarter(int x) { return x / 4; }
int low_byte(int x) { return (unsigned char)x; }
void remember(int x) { last_seen = x; }
int is_below(unsigned long a, unsigned long b) { return a < b; }
unsigned quotient(unsigned a, unsigned b) { return a / b; }
int shift(int x, int n) { return x >> n; }
long widen(signed char *p) { return *p; }

void report_below(unsigned long a, unsigned long b) {
    if (a < b) printf("below\n");
}

/* Only a proof sees this load go: no output depends on it. */
void acknowledge(void) { device; }

int main(void) {
    signed char byte = -5;
    remember(9);
    acknowledge();
    report_below(1, -1ul);
    printf("%d %d %d %ld %ld\n", sum_to(4), larger(1, 2), larger(2, 1), swap_times(7, 2, 3), last_but_one(0, 4));
    printf("%d %d %d %d\n", quarter(-7), low_byte(300), last_seen, is_below(1, -1ul));
    printf("%u %d %ld %d\n", quotient(-2u, 2), shift(-8, 1), widen(&byte), positive_part(6));
    return 0;
}
