double f(double a,double b){return b!=0?a/b:0;}
