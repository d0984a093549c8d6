/* The division now runs even when the loop does not. */
void scale(int *a, int n, int x, int y) { int q = x / y; for (int i = 0; i < n; i++) a[i] = q; }
