/* A local array becomes variables. */
unsigned f(unsigned x, int i) { unsigned t[2]; t[0] = x; t[1] = ~x; return t[i & 1]; }
