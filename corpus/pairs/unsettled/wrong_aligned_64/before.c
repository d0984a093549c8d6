struct s{_Alignas(16) int a;};int f(struct s*p){return p->a;}
