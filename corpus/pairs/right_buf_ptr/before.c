/* A local buffer is filled through a pointer. */
void send(char *);
void f(int x) { char b[8]; for (int i = 0; i < 8; i++) b[i] = x; send(b); }
