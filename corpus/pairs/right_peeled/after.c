/* The first round is peeled off. */
unsigned f(const unsigned *a, int n) { if (n < 1) return 0; unsigned m = a[0]; for (int i = 1; i < n; i++) m |= a[i]; return m; }
