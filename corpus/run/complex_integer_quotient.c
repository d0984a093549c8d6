/* Complex integers divide as in gcc, by Smith's method with every step truncated. */
#include <stdio.h>
int main(void) {
    volatile int parts[] = {7, 9, 3, -2};
    _Complex int z = parts[0] + parts[1] * 1i, w = parts[2] + parts[3] * 1i;
    static _Complex int folded = (7 + 9i) / (3 - 2i);
    _Complex int quotients[] = {folded, z / w, w * 9 / z, z / (w * 1i)};
    for (int i = 0; i < 4; i++)
        printf("%d %d\n", __real__ quotients[i], __imag__ quotients[i]);
}
