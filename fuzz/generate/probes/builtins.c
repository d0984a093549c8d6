struct s { char c; int a[2]; };
static const int folded = __builtin_popcountll(7) + __builtin_clz(1) + __builtin_ffsl(2) + __builtin_clrsb(0) + __builtin_parity(1) + __builtin_ctzl(2) + __builtin_bswap16(0x100);
int main(void) {
  volatile unsigned long x = 1;
  if (__builtin_expect(x == 2, 0)) __builtin_unreachable();
  if (x == 3) __builtin_trap();
  __builtin_prefetch(__builtin_assume_aligned(__builtin_frame_address(0), 8));
  return folded != 70 || __builtin_bswap64(x) != 1UL << 56 || __builtin_bswap32(x) != 1 << 24 || !__builtin_return_address(0) ||
         __builtin_offsetof(struct s, a[1]) != 8 || __builtin_choose_expr(__builtin_types_compatible_p(int, long), 1, 0) ||
         !__builtin_constant_p(1) || __builtin_classify_type(1) != 1 || !__builtin_LINE();
}
