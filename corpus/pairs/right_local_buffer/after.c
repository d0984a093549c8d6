/* A buffer that a call sees is filled in another order. */
void send(int *);
void f(int x) { int buffer[2]; buffer[1] = 2; buffer[0] = x; send(buffer); }
