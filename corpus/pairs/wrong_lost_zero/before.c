/* A zero now ends the loop. */
int next(void); void emit(int);
void f(void) { for (;;) { int c = next(); if (c < 0) break; emit(c); } }
