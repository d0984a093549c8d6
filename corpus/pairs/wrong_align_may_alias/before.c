#include <string.h>
int f(const char*p){int x;memcpy(&x,p,4);return x;}
