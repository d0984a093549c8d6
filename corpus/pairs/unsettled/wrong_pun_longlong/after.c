long f(long*a,long long*b){*a=1;*b=2;return *a;}
