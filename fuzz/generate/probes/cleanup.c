static int total;
static void note(int *p) { total = total * 10 + *p; }
int main(void) {
  { __attribute__((cleanup(note))) int a = 1, b = 2; goto out; }
  out: return total != 21;
}
