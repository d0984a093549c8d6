/* The cases of a switch on a difference, after a product is stored and loaded in pieces. */
#include <stdio.h>
typedef unsigned long __attribute__((aligned(1))) loose;
int choose(loose *p, int a, int b) {
    *p *= *p;
    switch (a - b / 3 * 3) {
    case 0: return *p;
    case 1: return 11;
    case 2: return 7;
    case 3: return a;
    case 4: return b;
    case 40: return 5;
    }
    return -1;
}
int main(void) {
    loose x = 3;
    printf("%d\n", choose(&x, 6, 7));
    printf("%d %d\n", choose(&x, 46, 7), (int)choose(&x, 0, 7));
}
