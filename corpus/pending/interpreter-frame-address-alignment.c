/* vouch diff: wrong-result, in interpreter. On generic IR, __builtin_frame_address(0) is not a multiple of 16. */
int printf(const char *, ...);
static void f(void) { printf("%lx\n", (unsigned long)__builtin_frame_address(0) % 16); }
int main(void) { volatile char c = 0; f(); return c; }
