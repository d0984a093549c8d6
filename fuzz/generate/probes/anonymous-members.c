struct s { union { struct { int a, b; }; long whole; }; int c; } s = {.b = 1, .c = 2};
int main(void) { return s.a || s.b != 1 || s.c != 2; }
