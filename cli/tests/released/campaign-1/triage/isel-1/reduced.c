signed char a;

int f1(void) {
    return a;
}

int main(void) {}
