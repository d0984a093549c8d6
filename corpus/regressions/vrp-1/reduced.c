int a;

void f1(int b, int c) {
    int d = 1;
    goto L1;
L2:
    {
        int e = 1;
        if (a)
            goto L3;
    L4:
        b;
        d < 1 && e;
    L3:
        ;
        c >= 1 && e--;
        if (e)
            goto L4;
    }
L1:
    {}
    if (c && c <= 0 && d--)
        goto L2;
    if (d--)
        goto L2;
}

int main(void) {}
