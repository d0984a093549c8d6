/* gcc passes this struct as it does the double that fills it, though the bit-field's type is as large. */
#include <stdio.h>

struct wrapped {
    unsigned long : 0;
    double value;
    int none[0];
};

static double twice(double value) { return 2 * value; }

double (*volatile as_wrapped)(struct wrapped) = (double (*)(struct wrapped))twice;

int main(void) {
    printf("%g\n", as_wrapped((struct wrapped){.value = 10.5}));
}
