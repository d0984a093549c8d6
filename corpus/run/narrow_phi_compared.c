/* A narrow phi whose inputs are built in different ways is proved through `isel`. */
#include <stdio.h>
int find(const unsigned short *v, unsigned long raw, unsigned m, int n, int c)
{
    unsigned top = raw >> 63;
    unsigned short key;
    if (c) key = top << 15; else key = v[n];
    for (int i = 0; i != n; i += m)
        if (v[i] == key) return i;
    return -1;
}
int main(void) { printf("%d\n", find((unsigned short[]){1, 0x8000, 3}, -1, 1, 2, 1)); }
