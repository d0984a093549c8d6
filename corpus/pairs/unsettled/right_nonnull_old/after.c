__attribute__((nonnull)) int f(int*p){return 1;}
