/* An empty member takes the place of an earlier one, and has no flexible array to overflow. */
int printf(const char *, ...);

struct empty {};
union either {
  short number;
  struct empty nothing;
} either = {1, .nothing = {}};

int main(void) {
  printf("%d\n", either.number);
  return 0;
}
