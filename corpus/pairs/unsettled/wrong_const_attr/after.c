int g(int) __attribute__((const));int f(int x){return g(x)+g(x);}
