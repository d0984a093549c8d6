/* A local is changed through a pointer. */
int f(int x) { return x + 1; }
