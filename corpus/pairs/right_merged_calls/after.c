/* A call in each arm becomes one call. */
int next(void); void emit(int);
void f(int c, int x, int y) { emit(c ? x : y); }
