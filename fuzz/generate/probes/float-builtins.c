static const double constants[] = {__builtin_inf(), __builtin_huge_val(), __builtin_nan("1"), __builtin_nans("5"), __builtin_fabs(-1.0)};
int main(void) {
  volatile float x = -__builtin_inff(), nan = __builtin_nanf("");
  return __builtin_isinf_sign(x) != -1 || !__builtin_isnan(nan) || __builtin_isfinite(x) || __builtin_isnormal(x) || !__builtin_signbit(x) ||
         __builtin_fpclassify(1, 0, 1, 1, 1, x) || __builtin_islessgreater(x, nan) || !__builtin_isunordered(x, nan) ||
         __builtin_copysignf(constants[4], x) != -1 || __builtin_powi(2, 3) != 8;
}
