/* A store leaves a loop that also copies more bytes than a proof compares word by word, and the loop's exit meets another path. */
#include <stdio.h>

int skip;
int last;
struct { int values[129]; } to, from = {{[128] = 7}};

void copy(void) {
    unsigned __int128 unused = 0;
    if (!skip) {
        int count = 4;
        while (count--) {
            last = 3;
            unused ^= 0;
            to = from;
        }
    }
}

int main(void) {
    copy();
    printf("%d %d\n", last, to.values[128]);
}
