struct a{int x;};struct b{int x;};int f(struct a*p,struct a*q){p->x=1;q->x=2;return p->x;}
