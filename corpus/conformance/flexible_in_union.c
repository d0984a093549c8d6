/* A string may fill the flexible array member of an inner struct, where a union makes room for it. */
#include <stdio.h>
struct text { int length; char bytes[]; };
union roomy { struct text text; char room[16]; } greeting = { { 5, "hello" } };
int main(void) {
    printf("%d %s\n", greeting.text.length, greeting.text.bytes);
    return 0;
}
