/* The body is written twice. */
unsigned f(unsigned n) { unsigned s = 1; for (unsigned i = 0; i < n; i++) s = s * 3 + i; return s; }
