/* A local array becomes variables. */
unsigned f(unsigned x, int i) { return i & 1 ? ~x : x; }
