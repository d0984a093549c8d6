/* One byte of a stored pointer is overwritten, and the pointer is then followed. */
#include <stdio.h>
char follow(char *p, char byte) {
    union { char *p; char bytes[8]; } u;
    u.p = p;
    u.bytes[3] = byte;
    return *u.p;
}
int main(void) {
    static char c = 42;
    printf("%d\n", follow(&c, (unsigned long)&c >> 24));
}
