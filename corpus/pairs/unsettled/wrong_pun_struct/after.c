struct a{int x;};struct b{int x;};int f(struct a*p,struct b*q){p->x=1;q->x=2;return p->x;}
