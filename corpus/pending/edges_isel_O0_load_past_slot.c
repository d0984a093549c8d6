/* flags: -O0 */
/* Unknown: isel. A load through a pointer lies just past its slot, on a path that need not run. */
long f(int c) {
    long a[2] = {0, 0}, *u = a;
    return c ? u[2] : 0;
}
