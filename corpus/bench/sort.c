/* Quicksort, merge sort, heapsort and radix sort, each followed by binary searches. */
#include <stdint.h>
#include <stdio.h>

#define COUNT 12000

static int values[COUNT], scratch[COUNT];

static void fill(int *a, size_t n, uint32_t state) {
    for (size_t i = 0; i < n; i++) {
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        a[i] = state % 100000;
    }
}

static void swap(int *a, int *b) {
    int kept = *a;
    *a = *b;
    *b = kept;
}

static void insertion_sort(int *a, int n) {
    for (int i = 1; i < n; i++) {
        int key = a[i], j = i - 1;
        while (j >= 0 && a[j] > key) {
            a[j + 1] = a[j];
            j--;
        }
        a[j + 1] = key;
    }
}

void quicksort(int *a, int n) {
    while (n > 16) {
        int pivot = a[n / 2], i = 0, j = n - 1;
        while (i <= j) {
            while (a[i] < pivot) i++;
            while (a[j] > pivot) j--;
            if (i <= j) swap(&a[i++], &a[j--]);
        }
        quicksort(a, j + 1);
        a += i;
        n -= i;
    }
    insertion_sort(a, n);
}

void merge_sort(int *a, int n) {
    if (n < 2) return;
    int half = n / 2, i = 0, j = half, k = 0;
    merge_sort(a, half);
    merge_sort(a + half, n - half);
    while (i < half && j < n) scratch[k++] = a[i] <= a[j] ? a[i++] : a[j++];
    while (i < half) scratch[k++] = a[i++];
    for (i = 0; i < k; i++) a[i] = scratch[i];
}

static void sift_down(int *a, int root, int n) {
    for (int child; (child = 2 * root + 1) < n; root = child) {
        if (child + 1 < n && a[child] < a[child + 1]) child++;
        if (a[root] >= a[child]) break;
        swap(&a[root], &a[child]);
    }
}

void heap_sort(int *a, int n) {
    for (int i = n / 2 - 1; i >= 0; i--) sift_down(a, i, n);
    while (--n > 0) {
        swap(&a[0], &a[n]);
        sift_down(a, 0, n);
    }
}

void radix_sort(int *a, int n) {
    int *from = a, *to = scratch;
    for (unsigned shift = 0; shift < 32; shift += 8) {
        unsigned starts[257] = {0};
        for (int i = 0; i < n; i++) starts[(from[i] >> shift & 255) + 1]++;
        for (unsigned digit = 0; digit < 256; digit++) starts[digit + 1] += starts[digit];
        for (int i = 0; i < n; i++) to[starts[from[i] >> shift & 255]++] = from[i];
        int *kept = from;
        from = to;
        to = kept;
    }
}

static int contains(const int *a, size_t n, int key) {
    size_t low = 0, high = n;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (a[middle] < key) low = middle + 1;
        else high = middle;
    }
    return low < n && a[low] == key;
}

int main(void) {
    static const struct {
        const char *name;
        void (*sort)(int *, int);
    } sorts[] = {{"quick", quicksort}, {"merge", merge_sort}, {"heap", heap_sort}, {"radix", radix_sort}};
    for (size_t s = 0; s < sizeof sorts / sizeof sorts[0]; s++) {
        fill(values, COUNT, 2463534242u + s);
        sorts[s].sort(values, COUNT);
        int disorder = 0, found = 0;
        for (int i = 1; i < COUNT; i++) disorder += values[i - 1] > values[i];
        for (int key = 0; key < 100000; key += 37) found += contains(values, COUNT, key);
        printf("%s: %d out of order, median %d, %d found\n", sorts[s].name, disorder, values[COUNT / 2], found);
    }
    return 0;
}
