#include <stdio.h>
__attribute__((noinline)) int choose(int a, int b, int c) {
    if (c & 1)
        a;
    else
        a ^= 0;
    if (c)
        a ^= 0;
    else if (c & 2)
        b = a;
    if (c)
        b = 0;
    return b;
}
int main(void) { printf("%d %d\n", choose(1, 2, 0), choose(1, 2, 2)); }
long choose_held(long x, long y, long *out, int c) {
    if (c & 1)
        x ^= 0;
    if (!c) {
        if (y != 2)
            *out = x;
        else if (c & 2)
            y = x;
    }
    if (c)
        y = *out;
    return x ^ y;
}
