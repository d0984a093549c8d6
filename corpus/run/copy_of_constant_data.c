// The audit must read the source of the copy as the rules read the loads that isel makes of it.
#include <stdio.h>
#include <string.h>

__attribute__((noinline)) void mark(char *out, char *other) {
    *other = '!';
    memcpy(out, "{\"_buf\":\"", 9);
}

int main(void) {
    char text[11] = "";
    mark(text, text + 9);
    puts(text);
}
