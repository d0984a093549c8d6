struct s{char pad[8192];int x;};int f(struct s*p){int x=p->x;return p?x:7;}
