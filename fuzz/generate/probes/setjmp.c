int _setjmp(void *) __attribute__((returns_twice));
void _longjmp(void *, int) __attribute__((noreturn));
static long target[64];
int main(void) {
  if (_setjmp(target)) return 0;
  _longjmp(target, 1);
}
