struct s{_Alignas(64) int a;};int f(struct s*p){return p->a;}
