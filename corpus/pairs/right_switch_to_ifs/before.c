/* A switch becomes tests. */
int f(int x) { switch (x) { case 1: case 2: return 10; case 7: return x; default: return -1; } }
