__attribute__((nonnull)) int f(int*p){return p?*p:0;}
