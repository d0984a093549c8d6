/* A switch becomes a table. */
int f(unsigned x) { switch (x & 3) { case 0: return 5; case 1: return 9; case 2: return 2; default: return 7; } }
