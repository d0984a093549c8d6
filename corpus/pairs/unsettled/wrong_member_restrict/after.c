struct s{int*restrict a,*restrict b;};int f(struct s*s){*s->a=1;*s->b=2;return *s->a;}
