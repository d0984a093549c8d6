enum e { A = -1 };
struct s { char c : 3; int : 0; long long wide : 40; _Bool b : 1; enum e e : 2; unsigned short : 3; } s = {7, -2, 1, A};
int main(void) { return s.c != 7 || s.wide != -2 || !s.b || s.e != A; }
