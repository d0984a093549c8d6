#include <string.h>
unsigned long f(const char*s){return strlen(s);}
