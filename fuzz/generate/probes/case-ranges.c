int main(void) {
  volatile unsigned long x = 1UL << 63;
  switch (x) { case 0 ... 9: return 1; case 10 ... -1UL: return 0; }
  return 1;
}
