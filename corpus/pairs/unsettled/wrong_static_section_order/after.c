#define S __attribute__((section("t"),used))
S static int b=2;S static int a=1;
