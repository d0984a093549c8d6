int main(void) {
  signed char narrow;
  unsigned long wide;
  return !__builtin_add_overflow(100, 100L, &narrow) || __builtin_umull_overflow(2, 3, &wide) || !__builtin_sub_overflow_p(0, 1, wide);
}
