void g(char*);void f(void){char b[8];b[0]=1;g(b);}
