void f1(int a) {}

int b;

int main(void) {
    int c;
    for (c = 0; c < 1; c++)
        f1(b);
}
