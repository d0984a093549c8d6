__attribute__((optimize("wrapv"))) int f(int x){return x+1;}
