typedef int A __attribute__((aligned(16)));int f(A*p){return *p;}
