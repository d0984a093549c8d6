/* The sum can overflow. */
int f(int a, int b) { return a <= b && a >= 0 ? (a + b) / 2 : 0; }
