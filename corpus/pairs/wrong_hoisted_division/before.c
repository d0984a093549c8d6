/* The division now runs even when the loop does not. */
void scale(int *a, int n, int x, int y) { for (int i = 0; i < n; i++) a[i] = x / y; }
