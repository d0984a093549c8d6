int f(int*p,long i){int x=p[i];return p?x:7;}
