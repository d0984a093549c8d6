/* Proved, but in about 1 s where its neighbours take 10 ms. */
extern volatile int port;
void f(long *p, int i, int n) {
    if (i > 0) return;
    i++;
    do port = p[i]; while (--i > n);
}
