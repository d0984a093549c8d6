__attribute__((optimize("trapv"))) int next(int n) { return n + 1; }
