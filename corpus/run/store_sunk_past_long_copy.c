/* A store is put off past a copy that is too long to compare by the word. */
#include <stdio.h>
int last;
struct large { int words[129]; } from = {{[128] = 7}}, to;
void repeat(int n) {
    do {
        to = from;
        last = n;
    } while (--n > 0);
}
int main(void) {
    repeat(3);
    printf("%d %d\n", last, to.words[128]);
}
