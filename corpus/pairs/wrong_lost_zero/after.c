/* A zero now ends the loop. */
int next(void); void emit(int);
void f(void) { int c = next(); while (c > 0) { emit(c); c = next(); } }
