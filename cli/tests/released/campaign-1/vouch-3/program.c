int printf(const char *, ...);
unsigned long sum;
static float rounded32(float x) { volatile float y = x; return y; }
static unsigned long bits32(float x) { union { float f; unsigned u; } y = {x}; return x == x ? y.u : 1; }
static unsigned long bits64(double x) { union { double f; unsigned long u; } y = {x}; return x == x ? y.u : 1; }
struct s0 { unsigned short m0; float m1; unsigned char m2 : 6; };
__int128 g1 = (__int128)((unsigned __int128)0xffffffffffffffffUL << 64 | 0xfffffffffffeffffUL);
signed char g2 = (-7);
static unsigned char g3[3] = {248, 255};

unsigned f4(int x0, unsigned x1) {
  unsigned v5 = 0xfffff7ffU;
  unsigned v6 = 0xffffffffU;
  printf("%lx\n", (unsigned long)0);
  if (g2 >= 63 && g2 <= 64) {
    int i7 = 4;
    do {
      int i8 = 5;
      unsigned v9 = x1;
      do {
        v9 = x1; x1 = ((unsigned)i7 ? v9 % (unsigned)i7 : 1);
        v6 = 0x80000000U;
      } while (--i8 > 0);
      x0 = (i7 >> 16);
      sum = (sum * 31 + (unsigned long)v9);
    } while (--i7 > 0);
    int v10 = x0;
    sum = (sum * 31 + (unsigned long)v10);
  }
  sum = (sum * 31 + (unsigned long)((unsigned)((unsigned)(unsigned)g2 << 31) | (unsigned)((unsigned)0x52649f4U << 13)));
  printf("%lx %lx %lx %lx\n", (unsigned long)x0, (unsigned long)x1, (unsigned long)v5, (unsigned long)v6);
  return v6;
}

static unsigned f11(int * x0) {
  double v12 = (double)(*x0);
  double v13 = v12;
  double v14 = 0x1.fffffffffffffp1023;
  v13 -= 0x1.9a790ea15b646e10p16;
  if ((_Bool)g3[(unsigned)(*x0) % 3U] > (_Bool)g3[(unsigned)(*x0) % 3U]) sum ^= (unsigned long)(int)((unsigned)(*x0) * (unsigned)(*x0));
  printf("%lx\n", (unsigned long)(int)((unsigned)(*x0) * (unsigned)(*x0)));
  switch ((*x0)) {
  case (-134217729): {
    v13 = (v14 - (double)(unsigned)g2);
  } break;
  case 3: {
    if (v13 <= v14) return (unsigned)g3[(unsigned)g2 % 3U];
  } break;
  case 0x10000: {
    switch ((unsigned)((unsigned)g3[(unsigned)g2 % 3U] % 8 + 1U)) {
    case 2U: {
      int i15 = 2;
      while (i15-- > 0) {
        (*x0) ^= (int)((unsigned long)g2 < (unsigned long)i15);
      }
    } break;
    case 3U: {
      struct s0 v16 = {(unsigned short)g3[(unsigned)(*x0) % 3U], (float)v14, 127};
      printf("%lx %lx %lx\n", (unsigned long)v16.m0, bits32(v16.m1), (unsigned long)(unsigned char)v16.m2);
    } break;
    case 4U: {
      for (int i17 = 0; i17 < (int)((unsigned)g3[(unsigned)(*x0) % 3U] % 5U) + 1; i17++) {
        g3[(unsigned)i17 % 3U] = (unsigned char)((unsigned char)__builtin_popcount((unsigned)g2) - g3[(unsigned)i17 % 3U]);
        double * v18 = (((unsigned)i17 & 1) != 0) ? &v13 : &v14;
        double t19 = (*v18); (*v18) = v13; v13 = v14; v14 = v12; v12 = t19;
        printf("%lx\n", bits64((*v18)));
      }
    }
    case 5U: {
      union { unsigned long whole; unsigned parts[2]; } u20 = {(unsigned long)(*x0)};
      unsigned v21 = u20.parts[1];
      printf("%lx\n", (unsigned long)v21);
    } break;
    case 6U: {
      g2 = (signed char)((signed char)g1 ? ((signed char)(*x0) & 0) % (signed char)g1 : 1);
    } break;
    case 7U: {
      double t22 = v14; v14 = v13; v13 = t22;
    }
    }
  } break;
  case 0x10001: {
    unsigned long v23 = (unsigned long)g3[(unsigned)g2 % 3U];
    unsigned long *volatile p24 = &v23;
    *p24 = (unsigned long)(*x0);
    printf("%lx\n", v23);
    sum = (sum * 31 + v23);
  } break;
  case 0x26aebc26: {
    v14 = (double)(int)g2;
  } break;
  default: {
    double v25 = (((!!(unsigned long)(*x0)) ? v12 : -0.0) + 0.0);
    printf("%lx\n", bits64(v25));
  }
  case 0x7fffffff: {
    printf("%lx\n", bits32(((float)v14 + rounded32((float)(*x0)))));
  }
  }
  (*x0) = (((*x0) >> 1) - ((int)((unsigned)(-4096) + (unsigned)(int)g3[(unsigned)(*x0) % 3U]) >> 1));
  printf("%lx %lx %lx %lx\n", (unsigned long)(*x0), bits64(v12), bits64(v13), bits64(v14));
  return 1U;
}

unsigned long f26(unsigned long x0) {
  unsigned long v27 = 0x8000000000000001UL;
  unsigned long v28 = v27;
  x0 ^= (unsigned long)v28;
  unsigned long v30 = x0;
  for (int i29 = 0; i29 < 3; i29++) {
    v30 = x0; x0 = v30;
    switch ((unsigned)i29) {
    case 1U: {
      if (!i29) {
        v28 = 0xffffffffffff8000UL;
      }
      else {
        sum = (sum * 31 + (unsigned long)0xffffff81U);
        unsigned v31 = (unsigned)v27;
        unsigned *volatile p32 = &v31;
        *p32 = (unsigned)x0;
        sum = (sum * 31 + (unsigned long)v31);
        sum = (sum * 31 + (unsigned long)v31);
      }
    } break;
    default: {
      double v33 = (-0x0.fffffffffffff8p24);
      double *volatile p34 = &v33;
      *p34 = (double)v28;
      sum = (sum * 31 + bits64(v33));
      sum = (sum * 31 + bits64(v33));
    } break;
    case 0xfffffff9U: {
      int c35 = 0;
      if (x0 >= 51 && x0 <= 80) {
        c35 = 1;
        v28 = ((unsigned long)i29 % 0x400000UL);
      }
      sum += v30;
      if (c35) {
        unsigned v36 = (unsigned)v30;
        sum = (sum * 31 + (unsigned long)v36);
      }
    } break;
    }
  }
  x0 = ((((unsigned)v30 & 4) != 0) ? (v28 ^ v27) : (v30 + v28));
  sum = (sum * 31 + bits64((double)x0));
  v28 *= (unsigned long)(v30 >= 24 && v30 <= 80);
  sum = ((((sum * 31 + x0) * 31 + v27) * 31 + v28) * 31 + v30);
  return (unsigned long)(!(float)v28);
}

long b38[39] = {1L, 0x7fffffffffffffL, 129L, (-9223372036854775807L), (-1L), 1L, (-9223372036854775807L - 1), 10L, 0x7fffffffffffffffL, (-1L), 0L, (-1L), (-1854226283251236766L), 10L, 0x77568dbbadf43e53L, (-4095L), (-1L), (-2147483647L), (-9223372036854775807L - 1), 3L, 1L, 100L, (-9223372036854775807L), 0L, 1L, 8L, 8L, 8L, (-1L), 0x14afae55f88a4d3bL, (-9223372036854775807L - 1), 0xb6c02ca90c143b5L, 0x7fffffffffffffffL, 0x7fffffffffffffffL, 256L, 0L, 0L, 0L, 0x3fffffffffffffL};
__attribute__((noinline)) int k37(long *p, long *q, int n, int x) {
  int a = x;
  for (unsigned i = 0; i < 3; i += 2) {
    *q ^= (long)(long)q[i];
    p[i + 1] ^= (long)*q;
  }
  return a;
}

int main(void) {
  {
    unsigned v39 = f4((int)g3[(unsigned)g1 % 3U], 0x7fffffffU);
    unsigned v40 = f4((int)(long)v39, 0xffff7fffU);
    sum = ((sum * 31 + (unsigned long)v39) * 31 + (unsigned long)v40);
  }
  {
    static unsigned (*const t41[])(int * x0) = {f11, f11};
    unsigned v42 = t41[((int)g3[(unsigned)g2 % 3U] > 0)](&(int){7});
    unsigned v43 = f11(&(int){(-1037019007)});
    sum = ((sum * 31 + (unsigned long)v42) * 31 + (unsigned long)v43);
  }
  {
    unsigned long v44 = f26(0UL);
    unsigned long v45 = f26(0xfffffffffffffff9UL);
    unsigned long v46 = f26(((long double)v44 > -1 && (long double)v44 < 0x1p64l ? (unsigned long)(long double)v44 : 0xf768e09916e5b385UL));
    sum = (((sum * 31 + v44) * 31 + v45) * 31 + v46);
  }
  printf("%lx\n", (unsigned long)k37(b38 + 8, b38 + 8, 8, (-1358155981)));
  printf("%lx\n", (unsigned long)k37(b38 + 8, b38 + 8, 8, 0x1d1115fc));
  printf("%lx\n", (unsigned long)k37(b38 + 11, b38 + 8, 2, 8));
  for (volatile long i = 0; i < 39; i++) sum = sum * 31 + (unsigned long)b38[i];
  printf("%lx %lx %lx\n", (unsigned long)((unsigned __int128)g1 % 0xffffffffffffffc5UL), (unsigned long)g2, (unsigned long)g3[(unsigned)g2 % 3U]);
  printf("%lx\n", sum);
  return 0;
}
