/* flags: -fno-jump-tables */
void a(void), b(void), c(void), d(void), e(void), f(void);

void dispatch(int n) {
    switch (n) {
    case 0: a(); break;
    case 1: b(); break;
    case 2: c(); break;
    case 3: d(); break;
    case 4: e(); break;
    case 5: f(); break;
    }
}
