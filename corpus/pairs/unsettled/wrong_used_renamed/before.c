__attribute__((used)) static int a=1;int f(void){return 0;}
