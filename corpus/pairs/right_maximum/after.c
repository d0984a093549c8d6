/* A conditional update becomes a choice. */
int f(const int *a, int n) { int m = 0; for (int i = 0; i < n; i++) { int v = a[i]; m = m >= v ? m : v; } return m; }
