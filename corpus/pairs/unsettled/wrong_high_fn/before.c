void g(void);long f(void){return (unsigned long)g>>60;}
