int main(void) {
  _Complex short z = 1 + 2i;
  z *= ~z;
  return __real__ z != 5 || __imag__ z;
}
