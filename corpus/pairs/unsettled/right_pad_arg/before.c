struct s{char a;int b;};void g(struct s);void f(void){struct s s={1,2};g(s);}
