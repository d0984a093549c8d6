void f1(int *a, int b) {
    for (int c; b; b++)
        a[b] = 0;
}

int main(void) {}
