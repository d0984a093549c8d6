__attribute__((used)) static int a(void){return 1;}
