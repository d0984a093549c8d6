__attribute__((nonnull)) int f(int*p){return p?1:0;}
