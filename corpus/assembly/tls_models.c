/* flags: -fPIC -ftls-model=initial-exec */
/* The attribute overrides the flag. */
extern __thread int by_flag;
extern __thread int general __attribute__((tls_model("global-dynamic")));
__thread int direct __attribute__((tls_model("local-exec")));

int sum(void) { return by_flag + general + direct; }
