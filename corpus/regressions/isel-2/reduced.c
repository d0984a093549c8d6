struct S1 {
    int m1;
    int m2;
};
union S2 {
    int m1;
};
int a;
struct S1 b;
int c;
int d;
unsigned char e;

void f1(union S2 g) {
    for (; c; c++) {
        for (; d; d) {
            if (b.m2) {} else {
                a = g.m1 ? b.m1 : 0;
                signed char h = g.m1;
                e = 0 - h;
                continue;
            }
            g.m1 ^= 1;
            break;
        }
    }
}

int main(void) {}
