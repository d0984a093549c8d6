/* flags: -std=gnu89 */
/* Before C99, selections and loops are not blocks, so what they declare outlives them. */
#include <stdio.h>

typedef char A, B, C;

int main(void) {
    int i;
    if (sizeof(enum { A = 2 })) i = 0;
    for (; i < 1; i += sizeof(enum { B = 3 })) continue;
    while (i--) (void)(enum { C = 4 })0;
    printf("%d %d %d\n", A, B, C);
    return 0;
}
