unsigned long strlen(const char *);
long long llabs(long long);
double sqrt(double);
int *__errno_location(void);
const int **__ctype_toupper_loc(void);
int main(void) {
  volatile double x = -1;
  x = sqrt(x);
  return (*__ctype_toupper_loc())['a'] != 'A' || strlen("ab") != llabs(-2) || !*(volatile int *)__errno_location();
}
