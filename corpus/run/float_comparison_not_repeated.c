/* A comparison that has raised its flag does not run again once the flag is cleared. */
#include <fenv.h>
#include <math.h>
#include <stdio.h>

__attribute__((noinline)) long less(double a, double b) {
    int holds = a < b;
    feclearexcept(FE_ALL_EXCEPT);
    return holds;
}

int main(void) {
    long holds = less(NAN, 1);
    printf("%ld %d\n", holds, fetestexcept(FE_INVALID));
}
