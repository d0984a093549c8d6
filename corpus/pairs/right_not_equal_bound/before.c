/* An unsigned counter from 0 meets its bound exactly. */
unsigned f(unsigned n, unsigned k) { unsigned s = 0; for (unsigned i = 0; i < n; i++) s ^= i * k; return s; }
