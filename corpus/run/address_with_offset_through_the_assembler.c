/* flags: -fno-integrated-as */
/* GNU as gives R_RISCV_RELAX the addend of the relocation before it, which the decoder must let pass. */
#include <stdio.h>

int numbers[2] = {1, 2};

int main(void) {
    int *volatile second = numbers + 1;
    printf("%d\n", *second);
}
