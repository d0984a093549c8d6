#include "counter.h"
#include <stdio.h>

int main(void) {
    run_three_workers();
    count_a_thousand(0);
    printf("total %d, own %d, pointers of %d bytes, C%ld\n", total, own, POINTER_BYTES, __STDC_VERSION__);
}
