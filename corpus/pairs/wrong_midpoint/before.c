/* The sum can overflow. */
int f(int a, int b) { return a <= b && a >= 0 ? a + (b - a) / 2 : 0; }
