void g(int*) __attribute__((nonnull(1)));void f(int*p){g(p);}
