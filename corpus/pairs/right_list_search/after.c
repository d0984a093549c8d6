/* Two exits become one test. */
struct node { int key; struct node *next; };
struct node *find(struct node *p, int key) { while (p) { if (key == p->key) return p; p = p->next; } return (struct node *)0; }
