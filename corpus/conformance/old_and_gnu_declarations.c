/* K&R definitions, implicit declarations, and the attributes that change types and symbols. */
static sum(a, b, c) char a; float b; { return a + b + c; }
int narrow(short);
int narrow(x) short x; { return x; }
typedef union { int *ints; const char *text; } either __attribute__((transparent_union));
static int first(either e) { return *e.text; }
typedef unsigned half __attribute__((mode(HI)));
enum __attribute__((packed)) small { LOW = -1, HIGH = 100 };
enum big { HUGE_ONE = 1ul << 40 };
static int started;
__attribute__((constructor)) static void start(void) { started = 6; }
int real(void) { return 7; }
int other(void) __attribute__((alias("real")));
int renamed(void) __asm__("real");
extern int absent(void) __attribute__((weak));
extern inline __attribute__((always_inline, gnu_inline)) int twice(int x) { return 2 * x; }
#pragma pack(push, 2)
struct packed { char c; long l; int bits : 20; };
#pragma pack(pop)
union number { int i; float f; };
#define KIND(x) _Generic(x, int: 'i', unsigned: 'u', long: 'l', unsigned long: 'L', const char *: 's', default: '?')
main() {
    __auto_type value = (half)-1;
    __typeof__(value) copy = value;
    printf("%d %d %d %g %d\n", sum(257, 2.5, 3), narrow(65537), first("A"), 1.5, (int)strlen("four"));
    printf("%d %d %d %d %d %d\n", copy, started, other(), renamed(), !absent, twice(4));
    printf("%zu %zu %zu %d\n", sizeof(enum small), sizeof(enum big), sizeof(struct packed), ((union number)1.0f).i);
    printf("%c%c%c%c%c%c\n", KIND(LOW), KIND(HUGE_ONE), KIND(0x80000000), KIND(2147483648), KIND(__func__), KIND(copy));
}
