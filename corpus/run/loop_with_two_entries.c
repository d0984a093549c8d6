/* flags: -fswap-passes=exit-test:1,if-convert:1 */
/* The tail of an unrolled loop starts from phis that the pass itself has made. */
#include <stdio.h>
void clear(int *a, int b) {
    for (; b; b++) a[b] = 0;
}
int main(void) {
    int a[12] = {1, 2, 3, 4};
    clear(a + 12, -11);
    printf("%d %d\n", a[0], a[1]);
}
