/* The call may change the global. */
int next(void); void emit(int); int g;
int f(void) { int a = g; emit(a); return g; }
