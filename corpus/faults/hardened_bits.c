/* flags: -march=rv64gc_zba_zbb_zbs -fstack-protector-strong */
#include <stdio.h>
__attribute__((noinline)) unsigned swapped(unsigned x) {
    return x >> 24 | (x >> 8 & 0xff00) | (x << 8 & 0xff0000) | x << 24;
}
__attribute__((noinline)) int digit(unsigned long at) {
    volatile char digits[4] = {3, 1, 4, 1};
    return digits[at & 3];
}
int main(void) {
    printf("%x %d\n", swapped(0x12345678), digit(2));
}
