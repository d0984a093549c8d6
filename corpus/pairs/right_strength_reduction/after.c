/* A product becomes a running sum. */
unsigned f(unsigned n, unsigned k) { unsigned s = 0, t = 0; for (unsigned i = 0; i < n; i++) { s ^= t; t += k; } return s; }
