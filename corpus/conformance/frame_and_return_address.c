/* A frame is aligned as the ABI says, and each call returns to a place of its own. */
int printf(const char *, ...);

static long misalignment(void) { return (long)__builtin_frame_address(0) % 16; }
static void *caller(void) { return __builtin_return_address(0); }
long (*volatile measure)(void) = misalignment;
void *(*volatile from)(void) = caller;

int main(void) {
  volatile char odd = 0;
  printf("%ld %d\n", measure(), from() != from());
  return odd;
}
