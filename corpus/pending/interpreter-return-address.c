/* vouch diff: wrong-result, in interpreter. Every call has the same __builtin_return_address(0) there. */
int printf(const char *, ...);
static void *caller(void) { return __builtin_return_address(0); }
void *(*volatile from)(void) = caller;
int main(void) { printf("%lx\n", (unsigned long)(from() != from())); return 0; }
