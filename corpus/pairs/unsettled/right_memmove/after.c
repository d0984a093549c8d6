#include <string.h>
void f(char*d,unsigned long n){if(n)memmove(d,d+1,n);}
