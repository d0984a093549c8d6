#define S __attribute__((section("t"),used))
S static int a=1;S static int b=2;
