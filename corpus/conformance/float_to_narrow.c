/* A float converts to a narrow integer or a bit-field if its integral part fits, right up to the limits. */
#include <stdio.h>

enum __attribute__((packed)) level { LOW, HIGH = 200 };
struct fields { int small : 3; unsigned natural : 3; long wide : 40; __int128 huge : 100; _Bool flag : 1; };

void scalars(float single, double twice, long double quad) {
    signed char byte = single;
    unsigned char natural = twice;
    short half = quad;
    printf("%d %d %d %d\n", byte, natural, half, (enum level)twice);
}

void fields(double small, double natural, double wide) {
    struct fields all = {small, natural, .flag = wide};
    all.wide = wide;
    all.huge = wide * 0x1p60;
    all.natural *= 1.1;
    printf("%d %d %ld %ld %d\n", all.small, all.natural, (long)all.wide, (long)(all.huge >> 60), all.flag);
}

int main(void) {
    scalars(127.9f, 255.9, 32767.9L);
    scalars(-128.9f, -0.9, -32768.9L);
    fields(3.9, 7.9, 0x1p39 - 1);
    fields(-4.9, -0.9, -0x1p39);
}
