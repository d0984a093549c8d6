/* A binary search with its tests turned round. */
int f(const int *a, unsigned n, int k) { unsigned lo = 0, hi = n; while (lo < hi) { unsigned m = lo + (hi - lo) / 2; if (a[m] < k) lo = m + 1; else hi = m; } return lo; }
