#include <string.h>
void f(char*restrict d,const char*restrict s,unsigned long n){if(n)memcpy(d,s,n);}
