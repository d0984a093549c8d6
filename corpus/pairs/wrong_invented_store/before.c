/* The store now happens on both paths. */
void f(int *p, int c) { if (c) *p = 1; }
