/* A copy of a struct is read in place. */
struct point { int x, y; };
int f(const struct point *p) { struct point q = *p; return q.x - q.y; }
