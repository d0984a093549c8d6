/* flags: -fstack-clash-protection */
#include <stdio.h>
unsigned long total;
__attribute__((noinline)) void grow(unsigned b, int c, unsigned d) {
    total = 961;
    {
        int e = b % 5;
        typedef int row[e++];
        row rows[d][2];
        rows[d - 1][0][0] = 5;
        total = sizeof rows + sizeof(int[e][1]) + (&rows[1][1] - rows[0]);
    }
    total = (total + b + c + d) * 31 * 31;
}
int main(void) {
    grow(1, 0, 2);
    printf("%lu\n", total);
}
