static int add(a, b, c) char a; float b; { return a + b + c; }
int main(void) {
  int (*p)() = add;
  return p('\1', 2.0f, 3) != 6;
}
