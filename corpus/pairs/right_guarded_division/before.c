/* The division leaves the loop, behind the loop's test. */
void scale(int *a, int n, int x, int y) { for (int i = 0; i < n; i++) a[i] = x / y; }
