static int capped(int x, int most) { return x > most ? most : x; }

int total(const int *p, int n, int most) {
    int sum = 0;
    for (int i = 0; i < n; i++) sum += capped(p[i], most);
    return sum;
}
