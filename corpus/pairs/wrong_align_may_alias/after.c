typedef int __attribute__((may_alias)) I; int f(const char*p){return *(const I*)p;}
