union u { int narrow; long wide; };
int main(void) {
  union u x = (union u)2L;
  void *p = &x;
  return (x.wide ?: 1) != 0b10 || (p + 1) - p != 1 || '\e' != 27 || 'ab' != 0x6162;
}
