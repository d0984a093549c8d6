/* The attribute and the pragma choose wrapping arithmetic for one function each. */
int printf(const char *, ...);

__attribute__((noinline, optimize("wrapv"))) int by_attribute(int n) { return n + 1 > n; }

#pragma GCC push_options
#pragma GCC optimize("-fwrapv")
__attribute__((noinline)) int by_pragma(int n) { return n + 1 > n; }
#pragma GCC pop_options

int main(void) { printf("%d %d\n", by_attribute(2147483647), by_pragma(2147483647)); }
