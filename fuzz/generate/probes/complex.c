static _Complex float start = (1 + 2.0fi) * 2;
int main(void) {
  volatile _Complex double z = start;
  z = ~z * z / 2.0i;
  __real__ z += 1;
  z++;
  return __real__ z != 2 || __imag__ z != -10;
}
