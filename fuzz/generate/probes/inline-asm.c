__asm__(".pushsection .text\necho: fmv.d fa0, fa1\nret\n.popsection");
long same(long) __asm__("echo");
int main(void) {
  register long x __asm__("s2") = 1;
  long y;
  int cell = 2, old;
  double d = 1;
  __asm__ volatile("bltz s2, .Lskip%=\n\tadd%i2 %[y], %1, %2\n.Lskip%=:" : [y] "=&r"(y) : "r"(x), "rI"(2L) : "t0", "memory");
  __asm__("xor %0, %0, %z1; slli %0, %0, %2; addi %0, %0, %n3" : "+r"(y) : "rJ"(0L), "K"(1), "n"(1));
  __asm__("amoadd.w %0, %2, %1" : "=r"(old), "+A"(cell) : "r"(1));
  __asm__("sh %1, %0" : "+m"(old) : "r"(7));
  __asm__("fadd.d %0, %0, %0" : "+f"(d) : : "ft0");
  return same(y) != 5 || cell != 3 || old != 7 || d != 2;
}
