/* Atomic objects and builtins, complex arithmetic, and the classification of floats. */
#include <stdatomic.h>
#include <stdio.h>
struct pair { short a, b; };
static _Atomic int counter;
static _Atomic double total;
static _Atomic struct pair both;
static _Thread_local int mine = 4;
#define CLASSES(x) printf("%d%d%d%d%d%d %g  ", __builtin_isnan(x), __builtin_isinf_sign(x), __builtin_isfinite(x), \
    __builtin_isnormal(x), !!__builtin_signbit(x), __builtin_fpclassify(0, 1, 2, 3, 4, x), __builtin_copysign(2, x))
int main(void) {
    int cells[4], *_Atomic cursor = cells, expected = 1;
    unsigned char byte = 250;
    counter += 5, counter *= 3, counter--, total += 1.5, total /= 2, cursor += 2, mine++;
    both = (struct pair){ 1, 2 };
    struct pair old = atomic_exchange(&both, ((struct pair){ 3, 4 })), now = both;
    printf("%d %g %td %d %d %d\n", counter, total, cursor - cells, old.b, now.a, mine);
    for (int i = 0; i < 2; i++) printf("%d ", atomic_compare_exchange_strong(&counter, &expected, 20));
    printf("%d ", __sync_add_and_fetch(&byte, 10));
    printf("%d ", __atomic_nand_fetch(&byte, 6, __ATOMIC_SEQ_CST));
    printf("%d ", __sync_val_compare_and_swap(&expected, 14, 3));
    printf("%d %d\n", expected, atomic_fetch_sub(&counter, 1));
    _Complex double z = 1.5 + 2.0i, w = z * z / (z - 1) + 2 * ~z;
    _Complex int gauss = 3 + 4i;
    gauss *= gauss, __imag__ z += 1, z++;
    printf("%g %g %d %d %d %d\n", __real__ w, __imag__ w, __real__ gauss, __imag__ gauss, z == 2.5 + 3i, !z);
    volatile long double values[] = { -0.0, 1e-40, -1e300, __builtin_nan(""), 1 };
    for (int i = 0; i < 5; i++) {
        long double x = values[i];
        float narrow = x;
        CLASSES(x), CLASSES(narrow);
        printf("%d%d%d\n", __builtin_isless(x, 1), __builtin_islessgreater(x, 0.0), __builtin_isunordered(1.0, x));
    }
}
