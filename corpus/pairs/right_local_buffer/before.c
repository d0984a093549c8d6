/* A buffer that a call sees is filled in another order. */
void send(int *);
void f(int x) { int b[2]; b[0] = x; b[1] = 2; send(b); }
