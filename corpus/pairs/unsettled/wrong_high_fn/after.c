void g(void);long f(void){return 0;}
