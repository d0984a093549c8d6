void g(int*);void f(int*p){g(p);}
