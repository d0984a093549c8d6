// `step` is 6 on every round, so constant propagation can put a 6 in the loop. Proving that takes
// an invariant, since the loop may go round any number of times.
int printf(const char *, ...);

int scaled_sum(int n) {
    int step = 6, total = 0;
    for (int i = 0; i < n; i++) {
        total += step;
        step = step * 2 - 6;
    }
    return total;
}

int main(void) {
    printf("%d %d\n", scaled_sum(0), scaled_sum(7));
    return 0;
}
