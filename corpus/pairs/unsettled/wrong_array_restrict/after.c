int f(int a[restrict],int b[]){*a=1;*b=2;return *a;}
