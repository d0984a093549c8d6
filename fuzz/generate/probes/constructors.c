static int order;
__attribute__((constructor)) static void last(void) { order = order * 10 + 2; }
__attribute__((constructor(101))) static void first(void) { order = 1; }
__attribute__((destructor(1000 + 1))) static void end(void) { order = 0; }
int main(void) { return order != 12; }
