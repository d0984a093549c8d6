/* An early return becomes a flag. */
int f(const int *a, int n, int k) { for (int i = 0; i < n; i++) if (a[i] == k) return 1; return 0; }
