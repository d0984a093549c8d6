int n;int f(void){return n++;}
