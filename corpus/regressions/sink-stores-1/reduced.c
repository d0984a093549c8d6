int printf(const char *, ...);
unsigned long a;

static unsigned long f2(float d) {
    union {
        float m1;
        unsigned m2;
    } e = {d};
    return d == d ? e.m2 : 1;
}

static unsigned g[4] = {0x80000000U, 0xaf878807U, 0x10001U, 0x80000000U};
short h[5] = {-13507, 1, -32768, 1, 23743};

static float f3(long i, unsigned j) {
    for (int k = 3; k > 0; k--) {
        h[(unsigned)k % 5U] = h[(unsigned)k % 5U] | (h[(unsigned)k % 5U] >> (i & 31));
        j = j ? g[(unsigned)j % 4U] * g[(unsigned)i % 4U] / j : 1;
    }
    return (float)h[(unsigned)j % 5U];
}

unsigned long f4(unsigned long *m, long n, unsigned long p) {
    long t = n;
    long h_1 = t % -3049117713005989297L;
    int i_1 = 2;
    do {
        int k_1 = 5;
        do {
            int m_1 = 3;
            do {
                float n_1 = f3((long)(int)h_1 * (int)(long)i_1, g[(unsigned)p % 4U]);
                a = a * 31 + f2(n_1);
            } while (--m_1 > 0);
            if (((unsigned)t & 8) != 0) {
                float p_1 = f3(h_1 == 0 || (t == -9223372036854775807L - 1 && h_1 == -1) ? t : t % h_1, (unsigned)i_1);
                printf("%lx\n", f2(p_1));
            }
        } while (--k_1 > 0);
    } while (--i_1 > 0);
    return 0x9ece4f28979fd0feUL;
}

int main(void) {}
