extern unsigned x;
static const int one = 1, a[] = {2, 3};
static struct s { char c; int m[2]; } s = (struct s){4};
static long folded[] = {one, a[1], "ab"[1], &s.m[1] - s.m, (long)&((struct s *)0)->m, !&s, s.m < s.m + 1, x * 0, x - x, x >= 0, x || 1, x ? 5 : 5};
int main(void) {
  const int local = 1;
  static int copy = local;
  return !copy || folded[1] != 3 || folded[4] != 4 || folded[11] != 5 || s.c != 4;
}
