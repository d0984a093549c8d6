/* flags: -fPIC */
/* An access outside its object, on a path that never runs, costs no proof. */
#include <stdio.h>
typedef unsigned short __attribute__((aligned(1))) packed;
char table[8];
long past_slot(int never) {
    long a[2] = {0, 0}, *u = a;
    return never ? u[2] : 1;
}
long across_end(int never) {
    const char *volatile text = "ab";
    if (never) *(packed *)(table - 1) = *(packed *)(text + 2) + *(packed *)("cd" + 2);
    return never ? *(packed *)(table + 7) : 2;
}
int main(void) {
    printf("%ld %ld\n", past_slot(0), across_end(0));
}
