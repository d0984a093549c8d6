/* A static with the name of a routine that the compiler calls does not capture those calls. */
int printf(const char *, ...);

static int calls;
__attribute__((noinline)) static void memcpy(void) { calls += 1; }
__attribute__((noinline)) static void memmove(void) { calls += 10; }

struct block { long words[100]; };
struct block from = {{7}}, to;
volatile struct block device;

int main(void) {
    memcpy();
    memmove();
    to = from;
    device = from;
    printf("%d %ld %ld\n", calls, to.words[0], device.words[0]);
}
