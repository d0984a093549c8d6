/* The division leaves the loop, behind the loop's test. */
void scale(int *a, int n, int x, int y) { if (n <= 0) return; int q = x / y; for (int i = 0; i < n; i++) a[i] = q; }
