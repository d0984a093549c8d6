/* vouch validate --no-audit: "unknown: licm on f6", could not show that the old version too runs this floating-point operation (a hoisted conversion of an unsigned char to double). */
int printf(const char *, ...);
unsigned long sum;
struct s0 { unsigned long m0 : 63; short m1; };
static struct s0 g1 = {0x8000000000000001UL, (-1)};
static unsigned g2 = 1U;
unsigned char g3 = 127;
static unsigned short g4 = 3;
unsigned g5 = 0xe34d73a5U;
static  unsigned long callee_21(int a, int b, int c, int d, int e, int f, int g, unsigned h, unsigned short i, long j) { return a + g + (unsigned long)h * 3 + (unsigned long)i * 5 + j; }
static int f6(struct s0 x0, unsigned short * x1) {
  unsigned char v7 = (unsigned char)((!g2) ? (int)(unsigned long)x0.m0 : g5);
  unsigned char v8 = v7;
  unsigned char v9 = (*x1);
  unsigned v10 = (unsigned long)x0.m0;
  unsigned char v11 = (unsigned char)(unsigned long)g1.m0;
  int v12 = v10;
  unsigned char v13 = v9;
  unsigned long v14 = 5UL;
  unsigned char v15 = 239;
  short v16 = x0.m1;
  unsigned char v17 = (unsigned char)v14;
  unsigned char v18 = 65;
  short v19 = (short)(x0.m1 / (-2));
  short v20 = v16;
  int i22 = (int)(v10 % 2U) + 1;
  do {
    int i25 = 4;
    if (v20 && v17) goto l24;
    l23: {
    }
    if (((unsigned char)g4 != v8) && i25-- > 0) goto l24;
    l24: {
      {
        double x_26 = (double)v13;
        printf("%lx %lx %lx %lx %lx %lx %lx\n", (unsigned long)(!!__builtin_isnan(x_26)), (unsigned long)(!!__builtin_isinf(x_26)), (unsigned long)(!!__builtin_isfinite(x_26)), (unsigned long)(!!__builtin_isnormal(x_26)), (unsigned long)(__builtin_isinf_sign(x_26)), (unsigned long)(__builtin_fpclassify(1, 2, 3, 4, 5, x_26)), (unsigned long)(x_26 == x_26 && __builtin_signbit(x_26)));
      }
    }
    if (i25-- > 0) goto l23;
    int v27 = (int)((unsigned char)v19 < v7);
  } while (--i22 > 0);
  return (int)(v18 < v11);
}
static int f28(struct s0 x0, unsigned short * x1) {
  unsigned long long v29 = (-(unsigned long long)x0.m1);
  int v30 = (int)g5;
  return (int)x0.m1;
}
int main(void) {
  {
    int v42 = f28(g1, &g4);
    int v43 = f28(g1, &g4);
    static int (*const t44[])(struct s0 x0, unsigned short * x1) = {f28, f6};
    int v45 = t44[((g2 & 8) != 0)](g1, &g4);
  }
  return 0;
}
