// `fold` computes the first product. The second is as constant, but only `constprop` sees that through the loop.
int printf(const char *, ...);

int seconds_per_day(void) {
    return 60 * 60 * 24;
}

int seconds_per_day_after(int days) {
    int hours = 24;
    for (int day = 0; day < days; day++)
        if (hours != 24)
            hours = 25;
    return 60 * 60 * hours;
}

int main(void) {
    printf("%d %d\n", seconds_per_day(), seconds_per_day_after(365));
    return 0;
}
