double f(void){return 1.0/0.0;}
