/* A for loop as a guarded do-while. */
int sum(const int *a, int n) { int s = 0, i = 0; if (n > 0) do { s += a[i]; } while (++i < n); return s; }
