void g(char*);void f(void){char b[8]={1};g(b);}
