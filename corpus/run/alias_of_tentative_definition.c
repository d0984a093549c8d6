/* flags: -fcommon */
/* A common symbol has no place in its object, so one that has an alias is an ordinary definition. */
#include <stdio.h>

int target;
extern int other_name __attribute__((alias("target")));

int main(void) {
    *(volatile int *)&other_name = 3;
    printf("%d\n", *(volatile int *)&target);
}
