struct empty {};
struct s { struct empty e; char none[0]; int m; } s = {{}, {}, 1};
struct { char length; int items[]; } flexible = {2, {3, 4}};
static int second(struct empty e, int x) { return x; }
int main(void) {
  struct s zero = {};
  return sizeof s != 4 || zero.m || second(s.e, s.m) != 1 || flexible.items[1] != 4;
}
