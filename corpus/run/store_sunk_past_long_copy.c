/* A store is put off past copies that are too long to compare by the word, or of any length. */
#include <stdio.h>
int last;
struct large { int words[129]; } from = {{[128] = 7}}, to;
void repeat(int n) {
    do {
        to = from;
        __builtin_memcpy(to.words, from.words, n);
        last = n;
    } while (--n > 0);
}
int main(void) {
    repeat(3);
    printf("%d %d\n", last, to.words[128]);
}
