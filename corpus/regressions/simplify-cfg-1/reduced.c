int f1(int a, int b) {
    return b || a ? 1 : 0;
}

int c[16];
struct S1 {
    int m1;
    int m2;
    int m3;
};
struct S1 d;
struct S1 e;
int g;
int h;
int i;
int j;
int k;

int main(void) {
    int m;
    for (m = 0; m < 16; m++)
        c[m] = 0;
    struct S1 n = {0};
    g = h = j = 0;
    e = n;
    struct S1 p = {0};
    int q = f1(i, d.m1 ^ (k = 0));
    e.m2 = 0;
    d = p;
}
