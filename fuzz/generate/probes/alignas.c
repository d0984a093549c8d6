typedef int loose __attribute__((aligned(1)));
struct s { char c; _Alignas(32) loose m; _Alignas(long) char d; } __attribute__((aligned(64)));
__attribute__((aligned(64))) static void f(void) {}
int main(void) {
  _Alignas(4096) char a;
  __attribute__((aligned(256))) char b;
  volatile unsigned long at[] = {(unsigned long)&a, (unsigned long)&b, (unsigned long)f};
  return at[0] % 4096 || at[1] % 256 || at[2] % 64 || _Alignof(struct s) != 64 || __alignof__(loose) != 1;
}
