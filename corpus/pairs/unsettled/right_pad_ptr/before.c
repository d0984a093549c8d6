struct s{char a;long b,c;};void g(struct s*);void f(void){struct s s={1,2,3};g(&s);}
