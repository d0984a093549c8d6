struct { __int128 field : 100; } s = {-1};
int main(void) {
  volatile unsigned __int128 x = (unsigned __int128)3 << 64;
  switch (x / 3 >> 64) { case 1: return s.field != -1; }
  return 1;
}
