#define count(a, rest...) sizeof((int[]){a, ## rest}) / sizeof(int)
#define optional(...) 0 __VA_OPT__(+ 1)
#define x 1
#pragma push_macro("x")
#undef x
_Pragma("pop_macro(\"x\")")
#if !__has_builtin(__builtin_expect) || !__has_attribute(packed) || __has_include("missing.h")
#error
#endif
__INT_FAST16_TYPE__ limits[] = {__INT_FAST16_MAX__, __WCHAR_MIN__, __BIGGEST_ALIGNMENT__, __LDBL_DIG__};
int main(void) { return count(1) != 1 || optional() || !(optional(1)) || x != 1 || __COUNTER__; }
