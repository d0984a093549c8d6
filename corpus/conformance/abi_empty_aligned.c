/* An empty struct takes no room, but on the stack its alignment still counts (-DCALLER / -DCALLEE splits it). */
#include <stdio.h>
struct empty {} __attribute__((aligned(16)));
#define EIGHT long a, long b, long c, long d, long e, long f, long g, long h
void in_registers(long, struct empty, long);
void padded(EIGHT, int, struct empty, int, struct empty, double, long);
void already_aligned(EIGHT, struct empty, int);
#ifndef CALLER
void in_registers(long a, struct empty none, long b) { printf("%ld %ld\n", a, b); }
void padded(EIGHT, int i, struct empty none, int j, struct empty again, double x, long k) {
    printf("%ld %d %d %g %ld\n", h, i, j, x, k);
}
void already_aligned(EIGHT, struct empty none, int i) { printf("%ld %d\n", h, i); }
#endif
#ifndef CALLEE
int main(void) {
    struct empty none = {};
    in_registers(1, none, 2);
    padded(1, 2, 3, 4, 5, 6, 7, 8, 9, none, 10, none, 0.5, 11);
    already_aligned(1, 2, 3, 4, 5, 6, 7, 8, none, 9);
    return 0;
}
#endif
