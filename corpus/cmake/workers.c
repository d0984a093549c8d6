#include "counter.h"
#include <pthread.h>

void *count_a_thousand(void *unused) {
    for (int i = 0; i < 1000; i++) count();
    return unused;
}

void run_three_workers(void) {
    pthread_t threads[3];
    for (int i = 0; i < 3; i++) pthread_create(&threads[i], 0, count_a_thousand, 0);
    for (int i = 0; i < 3; i++) pthread_join(threads[i], 0);
}
