int main(void) {
  __auto_type x = 0L;
  __typeof__(x) y = x;
  return sizeof y != 8;
}
