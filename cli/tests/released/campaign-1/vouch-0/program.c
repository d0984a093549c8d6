int printf(const char *, ...);
unsigned long sum;
static unsigned long bits32(float x) { union { float f; unsigned u; } y = {x}; return x == x ? y.u : 1; }
static unsigned long bits64(double x) { union { double f; unsigned long u; } y = {x}; return x == x ? y.u : 1; }
struct s0 { long m0; };
static int g1 = 1;
unsigned short g2 = 256;
static int g3 = (-2147483647 - 1);
signed char g4 = 1;

unsigned f5(int depth, signed char x0, int x1, signed char x2, unsigned short x3) {
  signed char v6 = (signed char)x1;
  if (depth > 0) {
    unsigned v7 = f5(depth - 1, v6, x1, (7 | 1), (unsigned short)(((unsigned)x3 & 2) != 0));
    sum = (sum * 31 + (unsigned long)v7);
  }
  sum = (sum * 31 + (unsigned long)(signed char)(signed char)((-52) - x0));
  x3 = (unsigned short)(g2 ? x3 / g2 : 1);
  printf("%lx %lx %lx %lx %lx\n", (unsigned long)x0, (unsigned long)x1, (unsigned long)x2, (unsigned long)x3, (unsigned long)v6);
  return (unsigned)g4;
}

double f8(int x0) {
  unsigned v9 = ((unsigned)x0 ^ (unsigned)g4);
  int i10 = 2;
  do {
    unsigned v11 = f5(3, 1, (int)(v9 << ((long)g3 & 31) | v9 >> (-((long)g3 & 31) & 31)), g4, 127);
    float v12 = (-0x1.fa98709b87888322p19f);
    int t13 = x0; x0 = g1; g1 = g3; g3 = t13;
    printf("%lx %lx\n", (unsigned long)v11, bits32(v12));
  } while (--i10 > 0);
  if ((short)v9 != (short)g4) {
    if (!(unsigned)x0) sum ^= (unsigned long)(short)((v9 - v9) & ~(v9 - v9));
    sum = (sum * 31 + (unsigned long)(short)((v9 - v9) & ~(v9 - v9)));
  }
  else {
    v9 = (v9 ? (v9 ? 255U % v9 : 1) / v9 : 1);
    union { unsigned long whole; unsigned parts[2]; } u14 = {((unsigned long)x0 % 0x348d1a9cdeb23b34UL)};
    unsigned v15 = u14.parts[1];
    sum = (sum * 31 + (unsigned long)v15);
  }
  for (int i16 = (int)(v9 % 2U) + 1; i16 > 0; i16--) {
    if (g3 > x0) continue;
  }
  int i20 = 5;
  if (i20 >= x0) goto l19;
  l17: {
    v9 = (unsigned)(x0 != (int)g2);
  }
  if ((g2 > 2) && i20-- > 0) goto l18;
  l18: {
    printf("%lx\n", (unsigned long)(i20 >> ((long)g3 & 31)));
  }
  if ((x0 >= g1) && i20-- > 0) goto l18;
  l19: {
    v9 -= (unsigned)(v9 << ((long)i20 & 31) | v9 >> (-((long)i20 & 31) & 31));
  }
  if ((!x0) && i20-- > 0) goto l18;
  if (i20-- > 0) goto l17;
  g4 = (g4 >> (x0 & 31));
  v9 = v9;
  sum = ((sum * 31 + (unsigned long)x0) * 31 + (unsigned long)v9);
  return (double)i20;
}

int main(void) {
  {
    unsigned v21 = f5(3, 8, 1, (-127), (unsigned short)((unsigned)g2 * (unsigned)g2));
    unsigned v22 = f5(1, (-7), (((long)g4 != (long)v21) ? (-1) : (-1)), ((-127) >> (v21 & 31)), 3);
    unsigned v23 = (((double)g2 != 0x1.fffffffffffffp1023) ? f5 : f5)(2, (signed char)(g4 ? (-1) / g4 : 1), (int)((unsigned)255 + (unsigned)g1), (-128), 32769);
    sum = (((sum * 31 + (unsigned long)v21) * 31 + (unsigned long)v22) * 31 + (unsigned long)v23);
  }
  {
    double v24 = f8(2);
    static double (*const t25[])(int x0) = {f8, f8};
    double v26 = t25[(((unsigned)g2 & 8) != 0)]((-233009900));
    double v27 = f8((-32767));
    printf("%lx %lx %lx\n", bits64(v24), bits64(v26), bits64(v27));
  }
  printf("%lx %lx %lx %lx\n", (unsigned long)g1, (unsigned long)g2, (unsigned long)g3, (unsigned long)g4);
  printf("%lx\n", sum);
  return 0;
}
