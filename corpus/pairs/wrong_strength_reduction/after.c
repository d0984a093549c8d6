/* The running sum is advanced too early. */
unsigned f(unsigned n, unsigned k) { unsigned s = 0, t = 0; for (unsigned i = 0; i < n; i++) { t += k; s ^= t; } return s; }
