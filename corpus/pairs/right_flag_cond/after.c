/* An early return becomes a flag. */
int f(const int *a, int n, int k) { int found = 0; for (int i = 0; !found && i < n; i++) found = a[i] == k; return found; }
