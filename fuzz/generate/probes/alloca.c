int main(void) {
  volatile int n = 3;
  char *p = __builtin_alloca(n);
  p[2] = 0;
  return p[2];
}
