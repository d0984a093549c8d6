/* `%=` may be part of a numeric label, which the assembler limits in size, and differs from one statement to the next. */
#include <stdio.h>

#define COUNT_DOWN(n, sum) __asm__ volatile("1%=: add %1, %1, %0\n\taddi %0, %0, -1\n\tbnez %0, 1%=b\nend%=:" : "+r"(n), "+r"(sum))

long once(long n) {
    long sum = 0;
    COUNT_DOWN(n, sum);
    return sum;
}

long twice(long n, long m) {
    long sum = 0;
    COUNT_DOWN(n, sum);
    COUNT_DOWN(m, sum);
    return sum;
}

int main(void) {
    printf("%ld %ld\n", once(4), twice(3, 5));
}
