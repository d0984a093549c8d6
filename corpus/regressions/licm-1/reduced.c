int a;

void f1(int b, ...) {
    long double c = 0;
    for (int d; 1;) {
        int e = 1;
        if (b)
            goto L1;
    L2:
        a * 0;
    L1:
        a = a;
        if (c)
            goto L1;
        if (e--)
            goto L2;
    }
}

int main(void) {}
