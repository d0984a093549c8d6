/* A float that inline assembly gives is proved through `isel`. */
#include <stdio.h>
float flip(float v)
{
    float r;
    __asm__("fneg.s %0, %1" : "=f"(r) : "f"(v));
    return r;
}
int main(void) { printf("%g\n", flip(2)); }
