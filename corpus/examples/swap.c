// The swap problem. After `copyprop` the phis of `a` and `b` read each other, so copying them one after the other
// would lose a value. `phi-elim` makes one parallel copy, and `parallel-copy` breaks its cycle with a temporary.
int printf(const char *, ...);

int swap(int a, int b, int times) {
    for (int i = 0; i < times; i++) {
        int old_a = a;
        a = b;
        b = old_a;
    }
    return 10 * a + b;
}

int main(void) {
    for (int times = 0; times < 4; times++)
        printf("%d\n", swap(1, 2, times));
    return 0;
}
