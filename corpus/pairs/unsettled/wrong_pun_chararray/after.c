#include <string.h>
int f(int x){_Alignas(4) char b[4];memcpy(b,&x,4);return *(int*)b;}
