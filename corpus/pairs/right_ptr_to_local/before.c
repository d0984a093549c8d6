/* A local is changed through a pointer. */
int f(int x) { int v = x; int *p = &v; *p += 1; return v; }
