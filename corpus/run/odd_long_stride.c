/* A loop is versioned on a stride that is long and no power of two. */
#include <stdio.h>
struct pair { int a, b; };
void scatter(char *p, struct pair *m, long n) {
    for (long i = 0; i < n; i++) p[i * 0xffff] = m->b ^ m->a;
}
int main(void) {
    static char bytes[0x20000];
    scatter(bytes, &(struct pair){5, 3}, 2);
    printf("%d %d\n", bytes[0xffff], bytes[1]);
}
