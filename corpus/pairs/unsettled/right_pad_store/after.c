struct s{char a;int b;};void f(struct s*p,struct s*q){char a=q->a;int b=q->b;p->a=a;p->b=b;}
