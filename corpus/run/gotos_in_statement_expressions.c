// Each jump is in a statement expression of its own, and all must share one switch.
#include <stdio.h>

#define NEXT ({ goto *table[*code++]; })

int run(const char *code) {
    static const void *const table[] = {&&stop, &&add, &&twice};
    int value = 0;
    NEXT;
add:
    value += 3;
    NEXT;
twice:
    value *= 2;
    NEXT;
stop:
    return value;
}

int main(void) {
    printf("%d\n", run("\1\2\1\2"));
}
