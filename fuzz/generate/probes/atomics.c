struct s { short a, b; } s = {1, 2};
_Atomic struct s shared;
int main(void) {
  _Atomic char c[2] = {1, 2};
  _Atomic(long) x = 3;
  _Atomic double d = 1;
  long a[2], *_Atomic p = a;
  shared = s;
  s = shared;
  c[0] *= 3;
  d += x++;
  p++;
  return c[0] != 3 || x != 4 || d != 4 || p != a + 1 || s.b != 2;
}
