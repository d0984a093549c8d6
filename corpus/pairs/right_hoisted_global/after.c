/* Stores to one array cannot change another object. */
int table[64], seed;
void f(void) { int v = seed; for (int i = 0; i < 64; i++) table[i] = v; }
