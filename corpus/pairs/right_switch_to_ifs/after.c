/* A switch becomes tests. */
int f(int x) { if (x == 7) return 7; return x >= 1 && x <= 2 ? 10 : -1; }
