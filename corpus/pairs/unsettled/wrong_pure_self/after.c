int n;__attribute__((pure)) int f(void){return n++;}
