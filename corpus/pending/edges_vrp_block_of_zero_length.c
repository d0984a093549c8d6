/* Unknown: vrp. It finds that the length of a fill is 0 on this path. */
long f(char *p, int j, int x) {
    if (!j) __builtin_memset(p, x, j & 7);
    return p[1];
}
