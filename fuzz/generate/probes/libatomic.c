int main(void) {
  struct { char a[12]; } x = {{1}}, y = {{2}}, z;
  __atomic_load(&x, &z, 5);
  __atomic_compare_exchange(&x, &z, &y, 0, 5, 5);
  __atomic_exchange(&x, &z, &y, 5);
  __atomic_store(&z, &y, 5);
  return x.a[0] != 1 || z.a[0] != 2;
}
