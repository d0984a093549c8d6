/* The first call is peeled. */
int next(void); void emit(int);
void f(void) { for (;;) { int c = next(); if (c < 0) break; emit(c); } }
