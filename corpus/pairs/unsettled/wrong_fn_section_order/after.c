#define S __attribute__((section("t")))
S int b(void){return 2;}S int a(void){return 1;}
