/* The first store is overwritten. */
void f(int *p, int *q) { *p = 1; *q = 2; *p = 3; }
