/* A call in each arm becomes one call. */
int next(void); void emit(int);
void f(int c, int x, int y) { if (c) emit(x); else emit(y); }
