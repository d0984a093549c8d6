/* The calls change places. */
int next(void); void emit(int);
void f(int x) { int c = next(); emit(x); emit(c); }
