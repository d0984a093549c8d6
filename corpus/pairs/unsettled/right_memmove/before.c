void f(char*d,unsigned long n){for(unsigned long i=0;i<n;i++)d[i]=d[i+1];}
