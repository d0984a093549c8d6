int main(void) {
  int x = 1, y = 2, z;
  double d = 3;
  __asm__("" : "=r"(x), "=r"(y) : "1"(x), "0"(y));
  __asm__ volatile("" : [out] "=&r"(z), "+r"(x) : "[out]"(y));
  __asm__ volatile("" : "+f"(d));
  __asm__ volatile("" : "+r"(d));
  __asm__ volatile("" : "+m"(d) : : "memory", "a0", "s1", "t6", "ra", "fs0", "fa7");
  return x != 2 || z != 1 || d != 3;
}
