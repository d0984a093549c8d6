int next(void);

int square(int x) { return x * x; }

int f(void) { return next() * next(); }
