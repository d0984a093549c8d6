/* A loop may be set to pass every int, and be left by a call. Its test cannot move to another int. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
__attribute__((noinline)) void use(int value) {
    static int calls;
    printf("%d\n", value);
    if (++calls == 3) exit(0);
}
__attribute__((noinline)) void count(int a, int b) {
    while ((int)((unsigned)a + -1) <= b) {
        use((int)((unsigned)a + -1));
        a += 1;
    }
}
int main(void) {
    volatile int first = INT_MIN, last = INT_MAX;
    count(first, last);
}
