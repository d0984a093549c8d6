/* A binary search with its tests turned round. */
int f(const int *a, unsigned n, int k) { unsigned lo = 0, hi = n; while (hi > lo) { unsigned m = lo + ((hi - lo) >> 1); if (a[m] >= k) hi = m; else lo = m + 1; } return lo; }
