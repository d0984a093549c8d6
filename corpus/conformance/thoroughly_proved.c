// Each function is compiled rightly for a reason that the validator has to search for.
int printf(const char *, ...);

long sum;
int table[16];
float weights[2] = {1, 2};
volatile int tick;

// A narrow counter and its wide copy share their low bits, and both are phis.
signed char narrow_counter(int *p, int n, signed char last) {
    for (signed char i = -n; i < 8; i++) {
        last = i;
        if (p[i] == i) break;
    }
    return last;
}

// No x is below x % 3, so `vrp` may conclude anything under that test.
unsigned impossible_path(unsigned x, unsigned y) {
    if (x % 3 > x) {
        switch ((unsigned short)((x & 7) + 32768)) {
        case 32769: sum += 3; break;
        case 32771: if (y & 1) return y; break;
        case 32772: sum = sum * 31 + y; break;
        }
        x = y;
    }
    sum += x;
    return sum;
}

// The test fixes the operand of a float operation, which the solver does not interpret.
long pinned_float(int x) {
    if (x != -4096) return 0;
    double d = (unsigned short)x;
    return d == d ? (long)d : 1;
}

// The product is small only by the tests, and the builder takes its truncation inside it.
double small_product(unsigned short a, int b) {
    long product = (long)a * b;
    return product >= 53 && product <= 70 ? (signed char)product : 0;
}

// What one round stores, the next one loads.
void carried_store(void) {
    for (int i = -6; i < 6; i++) {
        table[i + 9] ^= table[8];
        table[i + 9] = i * (short)table[i + 8];
    }
}

// The stores adjoin only because the counter cannot overflow.
void adjoining_bytes(unsigned char *p, int n) {
    for (int i = -n; i < 4; i++) p[i] = (unsigned)i * p[i] & ~(p[i] * (unsigned)i);
}

// `isel` moves a factor of two out of one operand of the product.
int shifted_factor(int a, int b) {
    return (short)a * (short)((short)b * -2);
}

// The loop has two ways in, with different memories, and a load to hoist.
int two_ways_in(int n, int k, float x) {
    if (n & 1) {
        sum = n;
        if (n & 2) goto again;
        tick = 1;
    }
again:
    if (x < weights[k & 1] && n-- > 0) goto again;
    return n;
}

int main(void) {
    unsigned char bytes[16] = "abcdefghijklmno";
    carried_store();
    adjoining_bytes(bytes + 8, 5);
    printf("%d %u\n", narrow_counter(table + 8, 3, 1), impossible_path(7, 2));
    printf("%ld %g\n", pinned_float(-4096), small_product(6, 10));
    printf("%d %s %d\n", table[14], bytes, shifted_factor(3, 5));
    printf("%d\n", two_ways_in(3, 1, 0));
}
