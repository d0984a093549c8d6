/* flags: -std=gnu2x -fsigned-char */
/* In C2x, u8'k' is an unsigned char. */
#include <stdio.h>

#define JOIN(a, b) a##b

#if u8'\xFF' == 255 && u8'a' - 200 > 0
int main(void) {
    printf("%d %zu %d\n", u8'k', sizeof u8'k', _Generic(u8'k', unsigned char: 1, default: 0));
    printf("%d %d\n", u8'\xFF', JOIN(u8, 'a'));
}
#endif
