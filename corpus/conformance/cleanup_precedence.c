/* Of two cleanups on one variable, only the one that gcc applies last runs. */
#include <stdio.h>

#define A __attribute__((cleanup(a)))
#define B __attribute__((cleanup(b)))

static void a(const int *line) { printf("%d: a\n", *line); }
static void b(const int *line) { printf("%d: b\n", *line); }

int main(void) {
    { A int x B = 1; }
    { A B int x = 2; }
    { A int B x = 3; }
    { int x A B = 4; }
    { int other, A x B = 5; }
    { int (A x) B = 6; }
    { [[gnu::cleanup(a)]] B int x = 7; }
    { int x [[gnu::cleanup(a)]] B = 8; }
}
