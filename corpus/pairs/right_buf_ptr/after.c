/* A local buffer is filled through a pointer. */
void send(char *);
void f(int x) { char b[8]; for (char *p = b; p < b + 8; p++) *p = x; send(b); }
