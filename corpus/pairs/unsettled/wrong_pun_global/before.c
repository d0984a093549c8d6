#include <string.h>
float g;unsigned f(void){unsigned u;memcpy(&u,&g,4);return u;}
