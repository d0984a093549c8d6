/* Phis whose every input fits more than one way of filling a register, so that the proof of isel has to choose. */
int printf(const char *, ...);

static void show(float x) { printf("%g\n", x); }

/* A NaN-boxed negative float looks sign-extended. */
void negative_floats(int c, int d) {
    float x = -2.5f;
    if (c) { show(0); x = -1.5f; }
    if (d) show(1);
    show(x);
}

/* A byte that never has its top bit set is both kinds of extension. */
int small_byte(const unsigned *values, int n) {
    unsigned char all = 1, any = 0;
    for (int i = 0; i < n; i++) { all &= values[i] < 9; any |= (values[i] < 4) & values[0]; }
    return all * 2 + any;
}

int main(void) {
    negative_floats(0, 0);
    negative_floats(1, 1);
    printf("%d\n", small_byte((unsigned[]){ 5, 3, 8 }, 3));
    return 0;
}
