/* Two exits become one test. */
struct node { int key; struct node *next; };
struct node *find(struct node *p, int key) { for (; p; p = p->next) if (p->key == key) return p; return 0; }
