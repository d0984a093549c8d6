int main(void) {
  char c = 1, expected = 0, flag = 0;
  long x = 1, y = 2, *p = &x;
  __atomic_fetch_nand(&c, 3, 5);
  __atomic_compare_exchange_n(&c, &expected, 0, 0, 5, 5);
  __atomic_exchange(&x, &y, &y, 5);
  __atomic_store_n(&y, __sync_add_and_fetch(&x, 1), 5);
  __sync_lock_test_and_set(&x, 3);
  __sync_val_compare_and_swap(&x, 3, 4);
  __sync_lock_release(&c);
  __sync_synchronize();
  __atomic_thread_fence(5);
  __atomic_signal_fence(5);
  __atomic_add_fetch(&p, 8, 5);
  __atomic_test_and_set(&flag, 5);
  __atomic_clear(&flag, 5);
  return c || flag || expected != (char)~1 || __atomic_load_n(&x, 5) != 4 || y != 3 || p != &x + 1;
}
