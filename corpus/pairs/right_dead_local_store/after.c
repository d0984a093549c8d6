/* Nobody can see the last store to a local. */
void send(int *);
int f(int x) { int v = x; send(&v); return v; }
