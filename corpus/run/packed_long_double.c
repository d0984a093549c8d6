/* A generated program in which a packed `long double` is read byte by byte, and then stored whole. */
int printf(const char *, ...);
unsigned long sum;
static double rounded64(double x) { volatile double y = x; return y; }
static unsigned long bits128(long double x) { union { long double f; unsigned __int128 u; } y = {x}; return x == x ? y.u % 0xffffffffffffffc5UL : 1; }
static unsigned long bits32(float x) { union { float f; unsigned u; } y = {x}; return x == x ? y.u : 1; }
static unsigned long bits64(double x) { union { double f; unsigned long u; } y = {x}; return x == x ? y.u : 1; }
struct s0 { long double m0; unsigned long m1 : 11; int m2; long m3 : 41; } __attribute__((packed));
struct s1 { short m0; unsigned m1[3]; };
static long g1 = 0x40797a41aeaf68f6L;
unsigned g2[4] = {32767U, 1U, 0x7fffffffU, 0U};
unsigned g3 = 0xd1f03a15U;
long g4 = 0x46a7dacabde52727L;
static long g5 = (-1L);

unsigned f6(int depth, int x0, double x1, float x2) {
  unsigned char v7 = 63;
  if (depth > 0) {
    unsigned v8 = f6(depth - 1, (-7), ((double)depth - x1), (float)x1);
    sum = (sum * 31 + (unsigned long)v8);
  }
  unsigned char v10 = v7;
  for (int i9 = 0; i9 < 4; i9++) {
    v10 = v7; v7 = v10;
    if ((unsigned short)g5 != (unsigned short)depth) {
      x1 = rounded64((-0x1p8) / x1);
    }
    else {
      printf("%lx\n", (unsigned long)(unsigned short)(long)g3);
      x0 = (x2 >= -0x1p31f && x2 < 0x1p31f ? (int)x2 : i9);
    }
    if ((unsigned short)v7 >= (unsigned short)x0) {
      int i11 = (int)(g3 % 5U) + 1;
      do {
        if ((unsigned short)i9 > (unsigned short)i11) sum ^= (unsigned long)(~(unsigned)i11);
        printf("%lx\n", (unsigned long)(~(unsigned)i11));
        g5 = (((long)(int)g5 * (int)(-1429652484169831949L)) >> (v7 & 63));
      } while (--i11 > 0);
    }
    else {
      printf("%lx\n", (unsigned long)((unsigned short)g4 >> (g2[(unsigned)i9 % 4U] & 31)));
      x0 = (i9 == 0 || (0x7fffffff == (-2147483647 - 1) && i9 == -1) ? 0x7fffffff : 0x7fffffff / i9);
    }
    x1 += rounded64(x1 * x1);
  }
  v10 ^= ((unsigned char)(v10 / 128) & (v7 ^ v10));
  unsigned short v12 = (unsigned short)v7;
  sum = ((((((sum * 31 + (unsigned long)x0) * 31 + bits64(x1)) * 31 + bits32(x2)) * 31 + (unsigned long)v7) * 31 + (unsigned long)v10) * 31 + (unsigned long)v12);
  return (unsigned)g4;
}

static unsigned f13(int x0, double x1, float x2) {
  float v14 = x2;
  long v15 = (long)g2[(unsigned)x0 % 4U];
  int v16 = x0;
  sum = (sum * 31 + (unsigned long)(int)-(unsigned)0x1acb7f6d);
  sum = (sum * 31 + (unsigned long)((long)v16 | v15));
  sum = (sum * 31 + (unsigned long)(x1 >= -0x1p63 && x1 < 0x1p63 ? (long)x1 : g5));
  sum = (sum * 31 + (unsigned long)((long)g3 == 0 || (v15 == (-9223372036854775807L - 1) && (long)g3 == -1) ? v15 : v15 % (long)g3));
  unsigned v17 = g3;
  sum = (((((((sum * 31 + (unsigned long)x0) * 31 + bits64(x1)) * 31 + bits32(x2)) * 31 + bits32(v14)) * 31 + (unsigned long)v15) * 31 + (unsigned long)v16) * 31 + (unsigned long)v17);
  return g2[(unsigned)v15 % 4U];
}

unsigned short f18(struct s0 x0, struct s0 x1, unsigned char x2, long x3) {
  unsigned char v19 = x2;
  double v20 = __builtin_nan("");
  long v21 = 4097L;
  unsigned v22 = g3;
  unsigned char v23 = (unsigned char)x1.m2;
  unsigned char v24 = v23;
  unsigned char v25 = (unsigned char)v24;
  unsigned long v26 = 0x574f864d21911763UL;
  unsigned char v27 = (unsigned char)(v25 / 64);
  unsigned char v28 = (v27 >> (v22 & 31));
  float v29 = (-0x1p-149f);
  unsigned char v30 = v28;
  unsigned char v31 = v27;
  signed char v32 = (signed char)255;
  unsigned char v33 = v31;
  unsigned long v34 = ((unsigned long)v31 & (unsigned long)x1.m1);
  int v35 = (int)v34;
  unsigned v36 = f6(1, v35, v20, v29);
  unsigned char v37[4] = {v28, v25, 129, v28};
  if (!!(unsigned __int128)v21) {
    x1.m0 -= (long double)v33;
    sum = (sum * 31 + (v34 ? (unsigned long)x0.m1 % v34 : 1));
  }
  else {
    sum = (sum * 31 + (unsigned long)(unsigned char)v27);
  }
  unsigned char v38 = v25;
  printf("%lx\n", sum);
  printf("%lx %lx %lx %lx %lx %lx %lx %lx %lx %lx %lx %lx %lx %lx %lx %lx %lx %lx %lx %lx %lx %lx %lx %lx %lx %lx %lx %lx %lx %lx\n", bits128(x0.m0), (unsigned long)x0.m1, (unsigned long)x0.m2, (unsigned long)(long)x0.m3, bits128(x1.m0), (unsigned long)x1.m1, (unsigned long)x1.m2, (unsigned long)(long)x1.m3, (unsigned long)x2, (unsigned long)x3, (unsigned long)v19, bits64(v20), (unsigned long)v21, (unsigned long)v22, (unsigned long)v23, (unsigned long)v24, (unsigned long)v25, v26, (unsigned long)v27, (unsigned long)v28, bits32(v29), (unsigned long)v30, (unsigned long)v31, (unsigned long)v32, (unsigned long)v33, v34, (unsigned long)v35, (unsigned long)v36, (unsigned long)v37[(unsigned)v36 % 4U], (unsigned long)v38);
  return (unsigned short)((unsigned short)x3 + (unsigned short)v35);
}

signed char b40[39] = {(-119), 0, (-128), 8, 100, 0, 10, 100, 0, 127, 69, (-7), 127, (-127), (-127), (-127), (-30), 3, (-127), 8, (-105), 2, 0, 105, 10, (-128), (-94), (-1), (-112), (-2), 3, (-128), (-84), (-128), 16, 127, (-127), 127, 0};
__attribute__((noinline)) long k39(signed char *p, signed char *q, int n, long x) {
  long a = x;
  for (long i = -n; i < n; i += 2) {
    a ^= (long)p[i + 1];
  }
  return a;
}

int main(void) {
  {
    static unsigned (*const t41[])(int depth, int x0, double x1, float x2) = {f6, f6};
    unsigned v42 = t41[((unsigned long)g5 > 100UL)](2, ((int)g4 == 0 || ((-2147483647) == (-2147483647 - 1) && (int)g4 == -1) ? (-2147483647) : (-2147483647) % (int)g4), __builtin_nan(""), 0x1.8p63f);
    static unsigned (*const t43[])(int depth, int x0, double x1, float x2) = {f6, f6};
    unsigned v44 = t43[((g3 & 1) != 0)](2, 0x67db4ff9, (-(-0x1.726c7fa9e353a98fp-6)), (-__builtin_nanf("")));
    printf("%lx %lx\n", (unsigned long)v42, (unsigned long)v44);
  }
  {
    unsigned v45 = f13(0x12f934e8, rounded64(0x1.d7189c15d18c89e4p33 * 100.75), (((unsigned long)g2[(unsigned)g5 % 4U] < 0xea28df7214bc2326UL) ? 0x1.16de5b334b7f4dfbp38f : (-0x1p-149f)));
    unsigned v46 = f13(0, (double)g1, (float)89);
    printf("%lx %lx\n", (unsigned long)v45, (unsigned long)v46);
  }
  {
    unsigned short v47 = f18((struct s0){(long double)g3, 2UL, 127, (-794034226524477363L)}, (struct s0){(long double)g5, 0x8000000000000001UL, (int)g2[(unsigned)g3 % 4U], 0L}, (unsigned char)((g2[(unsigned)g5 % 4U] - g3) & ~(g3 - g2[(unsigned)g5 % 4U])), (long)((unsigned)g5 == 5U));
    unsigned short v48 = f18((struct s0){(-0x1.c625d395866b79e1p-8l), 0x8000000000000001UL, 1, (-256L)}, (struct s0){(long double)g4, 0x8000000000000000UL, 3, (-2952968281967895067L)}, 1, (-9223372036854775807L - 1));
    unsigned short v49 = f18((struct s0){(-0x0.ffffffp64l), (unsigned long)g3, (-2048), (-7L)}, (struct s0){(long double)g4, 0x100000000UL, (-7), (-7L)}, 1, (long)v47);
    sum = (((sum * 31 + (unsigned long)v47) * 31 + (unsigned long)v48) * 31 + (unsigned long)v49);
  }
  printf("%lx\n", (unsigned long)k39(b40 + 8, b40 + 29, 1, (-9223372036854775807L - 1)));
  printf("%lx\n", (unsigned long)k39(b40 + 8, b40 + 8, 2, (-255L)));
  printf("%lx\n", (unsigned long)k39(b40 + 8, b40 + 29, 1, 0L));
  for (volatile long i = 0; i < 39; i++) sum = sum * 31 + (unsigned long)b40[i];
  printf("%lx %lx %lx %lx %lx\n", (unsigned long)g1, (unsigned long)g2[(unsigned)g4 % 4U], (unsigned long)g3, (unsigned long)g4, (unsigned long)g5);
  printf("%lx\n", sum);
  return 0;
}
