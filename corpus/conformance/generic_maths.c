/* <tgmath.h>, CMPLX and the _FloatN types, which glibc gives only to a recent gcc; and attributes in brackets. */
#define _GNU_SOURCE
#include <stdio.h>
#include <string.h>
#include <tgmath.h>

#define KIND(x) _Generic((x), float: "f", double: "d", long double: "l", float complex: "cf", double complex: "cd", \
                         long double complex: "cl")

struct [[gnu::packed]] tight { char c; [[maybe_unused]] int i; };
typedef int again;
typedef int again [[gnu::aligned(32)]];
_Static_assert(_Alignof(again) == 32, "the second typedef counts");
static const double complex z = CMPLX(-0.0, INFINITY);
static const _Complex _Float64 w = 2;
static const size_t length = strlen("four");

[[nodiscard("why")]] static int fall([[maybe_unused]] int unused, int n) {
    switch (n) {
    case 1: n += 10; [[fallthrough]];
    case 2: n += 100;
    }
    return n;
}

int main(void) {
    float f = 4;
    puts(KIND(sqrt(f))), puts(KIND(sqrt(4))), puts(KIND(pow(f, 2))), puts(KIND(pow(f, 2.0L)));
    puts(KIND(pow(f, I))), puts(KIND(exp(z))), puts(KIND(fabs(I))), puts(KIND(ldexp(f, 2L)));
    puts(KIND(creal(f))), puts(KIND(conj(1))), puts(KIND(nexttoward(f, 1.0L))), puts(KIND(fadd(1, 2.0L)));
    printf("%g %g %g %g\n", sqrt(f), __real__ z, __imag__ z, (double)__real__ w);
    printf("%zu %zu %d %d\n", sizeof(struct tight), length, fall(0, 1), HUGE_VAL_F128 > M_PIf32);
    return 0;
}
