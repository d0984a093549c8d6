typedef int half __attribute__((mode(HI)));
typedef int byte __attribute__((mode(byte)));
typedef short __attribute__((may_alias)) part;
typedef union { int *i; unsigned *u; } __attribute__((transparent_union)) either;
__attribute__((section("data"), used, visibility("hidden"))) int x = 1;
static inline __attribute__((always_inline)) int read(either p) { return *p.i; }
__attribute__((optimize("wrapv"), noinline, const, section(".text.code"))) int next(int n) { return n + 1 < n; }
__attribute__((optimize("O0"), pure, visibility("protected"))) int get(void) { return *(part *)&x; }
__attribute__((common)) int merged;
static __attribute__((retain, used)) int kept;
[[gnu::visibility("internal")]] int inner;
extern inline __attribute__((gnu_inline)) int twice(void) { return 0; }
int twice(void) { return 0; }
int main(void) { return sizeof(half) != 2 || sizeof(byte) != 1 || read(&x) != get() || !next(0x7fffffff); }
