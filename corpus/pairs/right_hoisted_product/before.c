/* An invariant product leaves the loop. */
void fill(unsigned *a, int n, unsigned x, unsigned y) { for (int i = 0; i < n; i++) a[i] = x * y + i; }
