int f(int*a,float*b){*a=1;*b=0;return 1;}
