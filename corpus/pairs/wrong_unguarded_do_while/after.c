/* The do-while reads a[0] even when n is 0. */
int sum(const int *a, int n) { int s = 0, i = 0; do { s += a[i]; } while (++i < n); return s; }
