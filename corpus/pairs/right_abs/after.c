#include <stdlib.h>
int f(int x){return abs(x);}
