int f(int*p){int x=*p;return p?x:7;}
