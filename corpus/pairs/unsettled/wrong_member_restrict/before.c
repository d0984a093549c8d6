struct s{int*a,*b;};int f(struct s*s){*s->a=1;*s->b=2;return *s->a;}
