int g;int f(int*restrict a){*a=1;g=2;return *a;}
