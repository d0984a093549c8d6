/* A cross compiler may hold constants in its host's format. */
static const long double least = 0x1p-16494l, next = 0x1.0000000000000000000000000001p0l, third = 1 / 3.0l;
int main(void) {
  volatile long double one = 1;
  return sizeof one != 16 || least * one == 0 || next == one || third != one / 3;
}
