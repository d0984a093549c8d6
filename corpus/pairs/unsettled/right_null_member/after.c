struct s{char pad[8192];int x;};int f(struct s*p){return p->x;}
