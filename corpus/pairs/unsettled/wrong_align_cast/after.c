int f(const char*p){return *(const int*)p;}
