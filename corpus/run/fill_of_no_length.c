/* On one path the length of a fill is found to be 0. */
#include <stdio.h>
long fill(char *p, int j, int x) {
    if (!j) __builtin_memset(p, x, j & 7);
    return p[1];
}
int main(void) {
    char bytes[8] = {1, 2};
    printf("%ld\n", fill(bytes, 0, 9));
}
