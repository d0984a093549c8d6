/* The first round is peeled off. */
unsigned f(const unsigned *a, int n) { unsigned m = 0; for (int i = 0; i < n; i++) m |= a[i]; return m; }
