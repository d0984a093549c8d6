double f(double a,double b){double q=a/b;return b!=0?q:0;}
