#pragma once
#include "counter_export.h"

COUNTER_EXPORT extern _Atomic int total;
COUNTER_EXPORT extern _Thread_local int own;
COUNTER_EXPORT void count(void);

void *count_a_thousand(void *);
void run_three_workers(void);
