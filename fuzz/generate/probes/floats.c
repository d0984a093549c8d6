static const double nan = 0 / 0.0, infinity = 1 / 0.0;
int main(void) {
  volatile float x = 0x1.8p0f;
  return x * 2 != 3 || (int)x != 1 || nan == nan || infinity < x;
}
