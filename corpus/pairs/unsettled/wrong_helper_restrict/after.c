static int h(int*restrict a,int*restrict b){*a=1;*b=2;return *a;}int f(int*a,int*b){return h(a,b);}
