/* The first store is overwritten. */
void f(int *p, int *q) { *q = 2; *p = 3; }
