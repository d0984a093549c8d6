struct s{char a;long b,c;};void g(struct s*);void f(void){struct s s;s.a=1;s.b=2;s.c=3;g(&s);}
