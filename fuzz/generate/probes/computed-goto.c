int main(void) {
  static void *const table[] = {&&first};
  static const int offsets[] = {&&second - &&first};
  goto *table[0];
  first: goto *((char *)&&first + offsets[0]);
  second: return 0;
}
