/* The comparison loses its sign. */
int f(const int *a, int n) { int k = 0; for (int i = 0; i < n; i++) k += a[i] < 10; return k; }
