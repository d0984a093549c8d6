/* gcc folds a const local in a static initialiser, whether or not it is converted. */
int printf(const char *, ...);

int main(void) {
  const int local = 7;
  static int same = local;
  static long wider = local;
  printf("%d %ld\n", same, wider);
  return 0;
}
