/* Unknown after about 4 s: version. The stride is just below the longest, and no power of two. */
struct m { int a, b; };
void f(char *p, struct m *m, long n) {
    for (long i = 0; i < n; i++) p[i * 0xffff] = m->b ^ m->a;
}
