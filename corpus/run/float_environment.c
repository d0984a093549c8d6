/* Where the environment is accessed, operations run in the rounding mode of the moment, even on constants. */
#include <fenv.h>
#include <math.h>
#include <stdio.h>

#pragma STDC FENV_ACCESS ON

__attribute__((noinline)) static void bounds(double x) {
    fesetround(FE_DOWNWARD);
    double low = 1 / x, third = 1.0 / 3.0, zero = 1.0 - 1.0;
    fesetround(FE_UPWARD);
    double high = 1 / x;
    float narrow = 0.7;
    fesetround(FE_TONEAREST);
    printf("%a %a %a %a %a\n", low, high, third, zero, narrow);
}

__attribute__((noinline)) static void unused(double x) {
    feclearexcept(FE_ALL_EXCEPT);
    (void)(x / 0.0);
    printf("%d\n", !!fetestexcept(FE_DIVBYZERO));
    feclearexcept(FE_ALL_EXCEPT);
    volatile double nan = NAN;
    volatile double root = sqrt(nan);
    printf("%d\n", !!fetestexcept(FE_INVALID));
}

int main(void) {
    bounds(3);
    unused(1);
}
