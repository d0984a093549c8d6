struct { unsigned long wide : 40; unsigned narrow : 8; } s = {-1};
int main(void) { return s.wide + 1 != 0 || sizeof(0, s.narrow) != 1; }
