long f(long*a,long*b){*a=1;*b=2;return *a;}
