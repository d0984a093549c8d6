/* flags: -mno-strict-align */
/* Where alignment does not matter, gcc passes this struct as it does the float that fills it. */
#include <stdio.h>

struct __attribute__((packed)) wrapped {
    int none[0];
    float value;
};

static float twice(float value) { return 2 * value; }

float (*volatile as_wrapped)(struct wrapped) = (float (*)(struct wrapped))twice;

int main(void) {
    printf("%g\n", as_wrapped((struct wrapped){.value = 10.5f}));
}
