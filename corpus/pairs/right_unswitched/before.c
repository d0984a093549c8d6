/* An invariant test leaves the loop. */
int next(void); void emit(int);
void f(int n, int c) { for (int i = 0; i < n; i++) if (c) emit(i); else emit(-i); }
