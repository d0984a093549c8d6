/* A preprocessing number takes in letters of any script, so it can be pasted into one name. */
#include <stdio.h>

#define JOIN(a, b) a##b

int JOIN(t, 5é) = 4;
int JOIN(u, 5\u00e9x) = 5;

int main(void) { printf("%d %d\n", t5é, u5éx); }
