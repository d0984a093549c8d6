/* The argument differs only from the 257th call on. */
void e(int);
void f(unsigned n) { for (unsigned i = 0; i < n; i++) e((unsigned char)i); }
