int main(void) {
  for (volatile int i = 0; i < 2; i++)
    if (i) __asm__ volatile("j 1f\n.skip 70000\n1:");
  return 0;
}
