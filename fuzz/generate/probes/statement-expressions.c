#define count(n) ({ __label__ again; int i = 0; again: if (++i < n) goto again; i; })
int main(void) { return count(2) + count(3) != 5; }
