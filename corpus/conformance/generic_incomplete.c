/* _Generic does not read its operand, which may therefore have an incomplete type. */
#include <stdio.h>

extern struct later *pointer, object;
extern int unsized[];

int main(void) {
    printf("%d\n", _Generic(*pointer, int: 1, default: 2));
    printf("%d\n", _Generic(object, int: 1, default: 2));
    printf("%d\n", _Generic(unsized, int *: 1, default: 2));
}
