struct { struct { int a[2], b; } inner; int c; } x = {.inner.a[1] = 1, 2, 3}, y = {.inner = 4, 5, 6, 7};
struct { struct { int a, : 3; } inner; int b; } z = {8, 9};
union { long wide; char narrow; } u = {-1, .narrow = 1};
int main(void) { return u.wide != 1 || z.b != 9 || x.inner.b != 2 || x.c != 3 || y.inner.b != 6 || y.c != 7; }
