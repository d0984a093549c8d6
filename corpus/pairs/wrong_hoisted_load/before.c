/* The stores may change *p. */
void f(int *a, int n, int *p) { for (int i = 0; i < n; i++) a[i] = *p + 1; }
