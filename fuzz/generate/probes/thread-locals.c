__thread int zero __attribute__((tls_model("global-dynamic")));
int main(void) {
  static _Thread_local int one = 1;
  return ++zero != one;
}
