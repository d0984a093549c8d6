void *malloc(unsigned long), *calloc(unsigned long, unsigned long), *realloc(void *, unsigned long), free(void *);
int main(void) {
  int *p = realloc(calloc(1, sizeof *p), 64), result = *p;
  free(p);
  free(malloc(1));
  return result;
}
