/* [[...]] is said of the declaration that it opens, or of the name or type that it follows. */
#include <stdio.h>

#define SHOW(value) printf("%s: %d\n", #value, (int)(value))

struct [[gnu::packed]] packed { char tag; long value; };
struct too_late { char tag; long value; } [[gnu::packed]] unpacked;
struct small { char tag; } [[gnu::aligned(16)]] aligned_small;
enum [[gnu::packed]] tiny { TINY [[maybe_unused]] };
enum plain { PLAIN } [[gnu::mode(QI)]] byte;

char pool [[gnu::aligned(64)]] [10];
char rows[2][16] [[gnu::aligned(16)]];
char (*to_row)[16] [[gnu::aligned(16)]];
[[gnu::aligned(16)]] int each, *each_too;
int [[gnu::aligned(32)]] typed, *to_typed;
int first [[gnu::aligned(16)]], second;

struct of_member { char tag; int value [[gnu::packed]]; };
struct of_type { char tag; int [[gnu::packed]] value; };
struct of_bits { char tag; int value [[gnu::aligned(8)]] : 3; };

[[unknown(a[b[1]], {;}), gnu::aligned(sizeof(int [[gnu::mode(DI)]]))]] char nested;

void starts [[gnu::constructor]] (void) { puts("constructor"); }
void never_starts(void) [[gnu::constructor]] { puts("a type is no constructor"); }
int returns([[maybe_unused]] int a, int b [[maybe_unused]] [2]) [[gnu::noreturn]] { return a; }

static void release(int *variable) { printf("cleanup of %d\n", *variable); }

static void statements(int one) {
    [[unknown]] if (one) [[unknown]] { puts("statement"); }
    switch (one) {
    [[unknown]] case 1: puts("case"); [[fallthrough]];
    default: puts("default");
    }
    int [[gnu::cleanup(release)]] of_type = 1;
[[maybe_unused]] label:
    [[gnu::cleanup(release)]] int after_label = 2;
}

int main(void) {
    SHOW(sizeof(struct packed));
    SHOW(sizeof unpacked);
    SHOW(sizeof aligned_small);
    SHOW(__alignof__(aligned_small));
    SHOW(sizeof(enum tiny));
    SHOW(sizeof(enum plain));
    SHOW(sizeof byte);
    SHOW(__alignof__(pool));
    SHOW((unsigned long)pool % 64);
    SHOW(__alignof__(rows[0]));
    SHOW(__alignof__(to_row));
    SHOW(__alignof__(each_too));
    SHOW(__alignof__(to_typed));
    SHOW(__alignof__(__typeof__(*to_typed)));
    SHOW(__alignof__(first));
    SHOW(__alignof__(second));
    SHOW(sizeof(struct of_member));
    SHOW(sizeof(struct of_type));
    SHOW(sizeof(struct of_bits));
    SHOW(__alignof__(nested));
    SHOW(returns(3, 0));
    statements(1);
}
