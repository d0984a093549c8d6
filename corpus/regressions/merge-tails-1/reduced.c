int printf(const char *, ...);
struct __attribute__((packed)) S1 {
    int m1;
};
int a;

int f1(int b, int c, int d, int *e, unsigned long g, int h, unsigned long i, int *j, struct S1 k) {
    switch (*e) {
    default:
        if (i) {
            for (int m; *j; *j) {}
        } else
            a;
        break;
    case 0:
        {}
        do {
            unsigned long n = i;
            i = g;
            g = n;
        } while (k.m1);
    }
    printf(0, i);
    int p = f1(0, g, 0, 0, 0, 0, 0, 0, k);
    return 0;
}

int main(void) {}
