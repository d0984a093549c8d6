struct { int a[3][2]; } s = {.a[0 ... 1] = {1, 2}, .a[2] = {3}};
int main(void) {
  int n = 1, a[3] = {[0 ... 2] = n++};
  return n != 2 || a[2] != 1 || s.a[1][1] != 2 || s.a[2][0] != 3;
}
