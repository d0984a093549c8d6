#include "counter.h"

_Atomic int total;
_Thread_local int own;

void count(void) {
    total++;
    own++;
}
