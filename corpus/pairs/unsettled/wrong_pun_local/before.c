#include <string.h>
unsigned f(float x){unsigned u;memcpy(&u,&x,4);return u;}
