/* An invariant test leaves the loop. */
int next(void); void emit(int);
void f(int n, int c) { if (c) for (int i = 0; i < n; i++) emit(i); else for (int i = 0; i < n; i++) emit(-i); }
