int f(int*restrict a,int*restrict b){*a=1;*b=2;return 1;}
