/* A switch becomes a table. */
int f(unsigned x) { static const int t[4] = {5, 9, 2, 7}; return t[x & 3]; }
