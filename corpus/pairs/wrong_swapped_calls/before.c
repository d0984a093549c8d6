/* The calls change places. */
int next(void); void emit(int);
void f(int x) { emit(x); emit(next()); }
