int object[2] = {1, 2};
extern int other[2] __attribute__((alias("object")));
static int one(void) { return 1; }
static int same(void) __attribute__((alias("one")));
static int reference(void) __attribute__((weakref("missing")));
int renamed __asm__("symbol.1") = 3;
int main(void) { return other[1] != 2 || same() != 1 || reference || renamed != 3; }
