int f(int*p,long i){return p[i];}
