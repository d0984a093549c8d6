/* Unknown: isel. A load made in pieces straddles the end of a global, on a path that need not run. */
typedef unsigned short __attribute__((aligned(1))) packed;
char table[8];
long f(int c) { return c ? *(packed *)(table + 7) : 0; }
