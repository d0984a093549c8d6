void f1(long *a, long *b, int c) {
    for (long d = -c; d < c; d += 1) {
        a[d] = 0;
        a[0] = d * (int)*b;
    }
}
