#define S __attribute__((section("t")))
S int a(void){return 1;}S int b(void){return 2;}
