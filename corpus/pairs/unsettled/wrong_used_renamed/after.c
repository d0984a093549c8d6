__attribute__((used)) static int b=1;int f(void){return 0;}
