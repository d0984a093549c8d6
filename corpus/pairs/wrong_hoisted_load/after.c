/* The stores may change *p. */
void f(int *a, int n, int *p) { if (n <= 0) return; int v = *p; for (int i = 0; i < n; i++) a[i] = v + 1; }
