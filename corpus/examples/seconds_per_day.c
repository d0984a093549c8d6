// `fold` computes `60 * minutes`. `hours` is as constant, but only `constprop` sees that through the loop's phi.
int printf(const char *, ...);

int seconds_per_day_after(int days) {
    int minutes = 60;
    int hours = 24;
    for (int day = 0; day < days; day++)
        if (hours != 24)
            hours = 25;
    return 60 * minutes * hours;
}

int main(void) {
    printf("%d %d\n", seconds_per_day_after(0), seconds_per_day_after(365));
    return 0;
}
