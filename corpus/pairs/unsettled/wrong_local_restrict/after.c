int f(int*a,int*b){int*restrict x=a;int*restrict y=b;*x=1;*y=2;return *x;}
