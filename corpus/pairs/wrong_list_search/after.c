/* The key is read before the pointer is tested. */
struct node { int key; struct node *next; };
struct node *find(struct node *p, int key) { while (p->key != key && p) p = p->next; return p; }
