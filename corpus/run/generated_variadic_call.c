/* A generated program in which an even product is extended by two shifts. */
int printf(const char *, ...);
unsigned long sum;
int _setjmp(void *) __attribute__((returns_twice));
static float rounded32(float x) { volatile float y = x; return y; }
static unsigned long bits128(long double x) { union { long double f; unsigned __int128 u; } y = {x}; return x == x ? y.u % 0xffffffffffffffc5UL : 1; }
static unsigned long bits32(float x) { union { float f; unsigned u; } y = {x}; return x == x ? y.u : 1; }
static unsigned long bits64(double x) { union { double f; unsigned long u; } y = {x}; return x == x ? y.u : 1; }
void _longjmp(void *, int) __attribute__((noreturn));
struct s0 { float m0; signed char m1; unsigned long m2; long m3; };
struct s1 { long double m0; unsigned short m1; unsigned long m2; } __attribute__((packed));
long g1[2] = {0x7ff8778405e9877eL, (-3848586494835229915L)};
static double g2 = (-0x1.000002p16);

static double f3(float x0, int x1, ...) {
  __builtin_va_list rest;
  __builtin_va_start(rest, x1);
  unsigned short v4 = __builtin_va_arg(rest, int);
  __builtin_va_end(rest);
  switch (g1[(unsigned)v4 % 2U]) {
  default: {
    int v5 = (int)(x0 == __builtin_inff());
    printf("%lx\n", (unsigned long)v5);
  }
  case (-9223372036854775807L): {
    unsigned long v6[1] = {(unsigned long)x1};
    sum = (sum * 31 + v6[(unsigned)v4 % 1U]);
  } break;
  case (-2147483648L): {
    if (g2 >= g2) {
      x1 ^= (int)__builtin_bswap32((unsigned)v4);
      sum = (sum * 31 + (unsigned long)((((unsigned)g1[(unsigned)v4 % 2U] & 4) != 0) ? g1[(unsigned)v4 % 2U] : g1[(unsigned)v4 % 2U]));
    }
    else {
      x0 = (float)g2;
      int i9 = 4;
      goto *((g2 >= g2) ? &&l8 : &&l7);
      l7: {
        v4 += (g2 > -1 && g2 < 0x1p16 ? (unsigned short)g2 : v4);
      }
      if ((!(unsigned)i9) && i9-- > 0) goto l7;
      l8: {
        double v10 = g2;
        printf("%lx\n", bits64(v10));
      }
      if ((!g2) && i9-- > 0) goto l8;
      if (i9-- > 0) goto l7;
    }
  } break;
  case (-32769L): {
    x0 = rounded32(x0 / 0x1.205302db2553ee00p-5f);
  } break;
  case 129L: {
    double v11 = (g2 - g2);
    sum = (sum * 31 + bits64(v11));
  } break;
  }
  return ((v4 >= 50 && v4 <= 90) ? g2 : g2);
}

double f12(float x0, int x1, ...) {
  __builtin_va_list rest;
  __builtin_va_start(rest, x1);
  unsigned short v13 = __builtin_va_arg(rest, int);
  __builtin_va_end(rest);
  unsigned short v14 = v13;
  unsigned v15 = (unsigned)v14;
  v13 = (unsigned short)(v14 ? v13 % v14 : 1);
  _Bool v16 = ((v15 & 4) != 0);
  unsigned v17 = v15;
  unsigned *volatile p18 = &v17;
  *p18 = v15;
  sum = (sum * 31 + (unsigned long)v17);
  v13 = (unsigned short)((unsigned short)((unsigned)v14 * (unsigned)13776) != (unsigned short)(v13 + v14));
  switch (v17) {
  case 8U: {
    int i19 = 2;
    do {
      int v20 = (int)v17;
      sum = (sum * 31 + (unsigned long)(unsigned short)53544);
      v20 = (int)(unsigned short)(v14 <= (unsigned short)i19);
      printf("%lx\n", (unsigned long)v20);
    } while (--i19 > 0);
  }
  case 0x5af9bdaU: {
    printf("%lx\n", (unsigned long)v14);
  } break;
  case 0x3ef4f07eU: {
    unsigned short v21 = v13;
    sum = (sum * 31 + (unsigned long)v21);
  }
  case 0x73a22e16U: {
    if (v17 < (unsigned)v14) {
      unsigned long v22 = (-(unsigned long)v17);
      struct s1 v23 = {(long double)v22, v13, v22};
      sum = ((((sum * 31 + v22) * 31 + bits128(v23.m0)) * 31 + (unsigned long)v23.m1) * 31 + v23.m2);
    }
  }
  case 0x80000001U: {
    double v24 = f3((x0 - x0), x1, v14);
    printf("%lx\n", bits64(v24));
  } break;
  }
  unsigned t25 = v17; v17 = v15; v15 = t25;
  sum = (((((((sum * 31 + bits32(x0)) * 31 + (unsigned long)x1) * 31 + (unsigned long)v13) * 31 + (unsigned long)v14) * 31 + (unsigned long)v15) * 31 + (unsigned long)v16) * 31 + (unsigned long)v17);
  return (-0.1);
}

void jump(void) {
  static long target[64];
  volatile double kept = (-__builtin_inf());
  if (_setjmp(target) == 0) { kept = (-0.5); _longjmp(target, 1); }
  double v26 = kept;
  printf("%lx\n", bits64(v26));
}

int main(void) {
  {
    double v27 = f3((-0.1f), ((int)g1[0] % 8192), ((0 >= 59 && 0 <= 85) ? 45972 : 18058));
    double v28 = f3(((((unsigned long)g1[0] <= 0x61e28c774197869fUL) ? (float)g2 : -0.0f) * 1.0f), (-129), 8538);
    sum = ((sum * 31 + bits64(v27)) * 31 + bits64(v28));
  }
  {
    double v29 = f12(((0 >= 3 && 0 <= 31) ? (-0.0f) : 0x1.f4e9954b121cd10fp24f), (-1189129659), 129);
    double v30 = f12(0x1.3aa447bcab1c1d24p12f, (int)g1[0], 0);
    double v31 = f12(0x1.fffffep127f, (int)((unsigned)(int)g1[0] - (unsigned)0x7fffffff), 1);
    sum = (((sum * 31 + bits64(v29)) * 31 + bits64(v30)) * 31 + bits64(v31));
  }
  jump();
  printf("%lx %lx\n", (unsigned long)g1[0], bits64(g2));
  printf("%lx\n", sum);
  return 0;
}
