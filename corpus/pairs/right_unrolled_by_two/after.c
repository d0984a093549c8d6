/* The body is written twice. */
unsigned f(unsigned n) { unsigned s = 1, i = 0; while (i < n) { s = s * 3 + i++; if (i >= n) break; s = s * 3 + i++; } return s; }
