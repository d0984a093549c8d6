void*g(void) __attribute__((malloc));void*f(void){return g();}
