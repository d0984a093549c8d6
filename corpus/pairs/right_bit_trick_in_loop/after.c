/* A sum by its carries. */
unsigned f(const unsigned *a, int n) { unsigned s = 0; for (int i = 0; i < n; i++) s = (s ^ a[i]) + 2 * (s & a[i]); return s; }
