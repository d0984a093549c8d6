__attribute__((used)) static int b(void){return 1;}
