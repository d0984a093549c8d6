static struct { char padding[100000]; int m; } s, *volatile p = &s;
int main(void) {
  volatile char a[600000];
  a[0] = a[sizeof a - 1] = p->m = 1;
  return a[0] != 1 || a[sizeof a - 1] != s.m;
}
