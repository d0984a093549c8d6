typedef __builtin_va_list va_list;
static int second(int n, ...) {
  va_list list, copy;
  __builtin_va_start(list, n);
  __builtin_va_copy(copy, list);
  n = __builtin_va_arg(copy, int);
  __builtin_va_end(copy);
  __builtin_va_end(list);
  return n;
}
int main(void) { return second(1, 0); }
