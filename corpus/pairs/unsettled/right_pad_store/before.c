struct s{char a;int b;};void f(struct s*p,struct s*q){*p=*q;}
