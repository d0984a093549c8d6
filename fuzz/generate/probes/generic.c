struct s { char c; _Static_assert(1, ""); };
int main(void) {
  const long x = 0;
  _Static_assert(sizeof(struct s) == 1, "");
  return _Generic(x, const long: 1, long: 0, long long: 1, default: 1) + _Generic("a", char *: 0, default: 1);
}
