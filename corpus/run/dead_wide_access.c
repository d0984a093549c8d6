/* A too-wide access on a path that never runs costs no proof. */
#include <stdio.h>
__attribute__((noinline)) int f(int never, long zero) {
  int cell = 4;
  if (never) { long w = *(long *)&cell; *(long *)&cell = w + 1; }
  if (!never) (&cell)[zero] = 9;
  return cell;
}
int main(void) { printf("%d\n", f(0, 0)); }
