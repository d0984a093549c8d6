/* Each element of a range has a member of its own, and is wiped only when it is given another. */
#include <stdio.h>
union word {
    int low;
    unsigned long all;
    struct { int first, second; } pair;
};
union word overridden[2] = {[0 ... 1] = {.all = -1}, [1] = 5};
union word changed[2] = {[1].all = -1, [0 ... 1].low = 5};
union word kept[2] = {[0].all = -1, [1].pair.second = 7, [0 ... 1].pair.first = 5};
union word nested[2][2] = {[0][1].all = -1, [1][1].pair.second = 7, [0 ... 1][0 ... 1].pair.first = 5};
int main(void) {
    printf("%lx %lx %lx %lx\n", overridden[1].all, changed[1].all, kept[0].all, kept[1].all);
    printf("%lx %lx\n", nested[0][1].all, nested[1][1].all);
}
