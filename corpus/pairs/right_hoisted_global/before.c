/* Stores to one array cannot change another object. */
int table[64], seed;
void f(void) { for (int i = 0; i < 64; i++) table[i] = seed; }
