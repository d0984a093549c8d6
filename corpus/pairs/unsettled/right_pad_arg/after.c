struct s{char a;int b;};void g(struct s);void f(void){struct s s;s.a=1;s.b=2;g(s);}
