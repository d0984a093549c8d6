static int last(int n, int m, int a[n][m]) { return a[n - 1][m - 1]; }
int main(void) {
  volatile int n = 2;
  typedef int row[n];
  row a[n];
  a[1][1] = 0;
  return sizeof a != 16 || last(2, 2, a);
}
