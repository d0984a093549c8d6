/* Enumerators and tags declared inside expressions come into scope in source order, and last to the end of a block. */
#include <stddef.h>
#include <stdio.h>

#define SHOW(value) printf("%s: %d\n", #value, (int)(value))
#define DECLARE(value) sizeof(enum { N = value })

enum { N = 1 };
typedef char T;

static void bounds(void) {
    { char later[DECLARE(10)][N]; SHOW(sizeof later); }
    { char earlier[N][DECLARE(10)]; SHOW(sizeof earlier); }
    { char (*pointers[DECLARE(10)])[N]; SHOW(sizeof *pointers[0]); }
    { char tagged[sizeof(struct three { int a[3]; })][sizeof(struct three)]; SHOW(sizeof tagged); }
    { SHOW(sizeof(char[DECLARE(10)][N])); }
}

static void specifiers(void) {
    { _Alignas(DECLARE(8)) struct { char a[N]; } after; SHOW(sizeof after); }
    { struct { char a[N]; } _Alignas(DECLARE(8)) before; SHOW(sizeof before); }
    { struct { int a : DECLARE(16) __attribute__((aligned(N))); } field; SHOW(sizeof field); }
    { __auto_type T = (T)300; SHOW(T); }
}

static void operands(void) {
    { SHOW(__builtin_choose_expr(0, DECLARE(5), N)); }
    { SHOW(__builtin_choose_expr(1, N, DECLARE(5))); }
    { SHOW(_Generic(0u, enum { N = 5 }: N, default: 0)); }
    { SHOW((enum { N = 2 }){N}); }
    { SHOW(offsetof(struct { enum { N = 2 } e; char a[4]; }, a[N])); }
    { int list[] = {[DECLARE(2)] = N, [N] = 5}; SHOW(list[4] * 10 + list[2]); }
}

static void statements(int zero) {
    for (int i = 0; i < 1; i += DECLARE(7)) printf("the body sees the step's: %d\n", N);
    int rounds = 0;
    for (int i = 0; i < 3; i += N) rounds++, (void)DECLARE(7);
    SHOW(rounds);
    rounds = 0;
    do (void)DECLARE(7);
    while (++rounds < N);
    SHOW(rounds);
    if (zero) (void)DECLARE(7);
    else printf("one arm does not see the other's: %d\n", N);
    if (!DECLARE(2)) (void)DECLARE(3);
    else if (DECLARE(4)) printf("each condition hides the last: %d\n", N);
    SHOW(N);
}

static int parameter_hides_typedef(enum { T = 4 } unused) { return T * 2; }

static int (*only_own_parameters(enum { N = 6 } unused))(enum { T } other) {
    SHOW(sizeof(T) * 10 + N);
    return 0;
}

int main(void) {
    bounds();
    specifiers();
    operands();
    statements(0);
    SHOW(parameter_hides_typedef(0));
    only_own_parameters(0);
}
