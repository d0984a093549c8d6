int a;
int b[1];
int c;

int f1(int d) {
    if (c)
        return 0;
    return b[d];
}

int main(void) {
    a = f1(b[c]) + f1(0);
}
