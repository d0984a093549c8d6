/* The store now happens on both paths. */
void f(int *p, int c) { *p = c ? 1 : *p; }
