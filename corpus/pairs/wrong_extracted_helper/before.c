int total(const int *p, int n, int most) {
    int sum = 0;
    for (int i = 0; i < n; i++) sum += p[i] > most ? most : p[i];
    return sum;
}
