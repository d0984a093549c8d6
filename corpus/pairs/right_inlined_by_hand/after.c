int next(void);

int square(int x) { return x * x; }

int f(void) {
    int x = next();
    return x * x;
}
