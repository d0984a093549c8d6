/* Matrix kernels on integers: products, a transpose, shortest paths and a convolution. */
#include <stdio.h>
#include <stdlib.h>

#define NODES 64
#define UNREACHABLE 1000000

typedef struct {
    int rows, columns;
    int *cells;
} Matrix;

static unsigned seed = 1;

static int next_random(int limit) {
    seed = seed * 1103515245 + 12345;
    return (seed >> 16) % limit;
}

Matrix random_matrix(int rows, int columns) {
    Matrix m = {rows, columns, malloc(sizeof(int) * rows * columns)};
    for (int i = 0; i < rows * columns; i++) m.cells[i] = next_random(19) - 9;
    return m;
}

void multiply(Matrix *product, const Matrix *a, const Matrix *b) {
    for (int i = 0; i < a->rows; i++)
        for (int j = 0; j < b->columns; j++) {
            int sum = 0;
            for (int k = 0; k < a->columns; k++) sum += a->cells[i * a->columns + k] * b->cells[k * b->columns + j];
            product->cells[i * product->columns + j] = sum;
        }
}

void transpose(int *cells, int n) {
    for (int i = 0; i < n; i++)
        for (int j = i + 1; j < n; j++) {
            int kept = cells[i * n + j];
            cells[i * n + j] = cells[j * n + i];
            cells[j * n + i] = kept;
        }
}

void convolve(int *out, const int *in, int width, int height, const int kernel[3][3]) {
    for (int y = 1; y < height - 1; y++)
        for (int x = 1; x < width - 1; x++) {
            int sum = 0;
            for (int dy = -1; dy <= 1; dy++)
                for (int dx = -1; dx <= 1; dx++) sum += kernel[dy + 1][dx + 1] * in[(y + dy) * width + x + dx];
            out[y * width + x] = sum / 16;
        }
}

static int distance[NODES][NODES];

static long shortest_paths(void) {
    for (int i = 0; i < NODES; i++)
        for (int j = 0; j < NODES; j++)
            distance[i][j] = i == j ? 0 : next_random(8) == 0 ? 1 + next_random(100) : UNREACHABLE;
    for (int k = 0; k < NODES; k++)
        for (int i = 0; i < NODES; i++)
            for (int j = 0; j < NODES; j++)
                if (distance[i][k] + distance[k][j] < distance[i][j]) distance[i][j] = distance[i][k] + distance[k][j];
    long total = 0;
    for (int i = 0; i < NODES; i++)
        for (int j = 0; j < NODES; j++) total += distance[i][j];
    return total;
}

unsigned checksum(const Matrix *m) {
    unsigned sum = 0;
    for (int i = 0; i < m->rows * m->columns; i++) sum = sum * 31 + m->cells[i];
    return sum;
}

int main(void) {
    static const int blur[3][3] = {{1, 2, 1}, {2, 4, 2}, {1, 2, 1}};
    for (int n = 40; n <= 70; n += 15) {
        Matrix a = random_matrix(n, n + 7), b = random_matrix(n + 7, n);
        Matrix c = random_matrix(n, n), d = random_matrix(n, n);
        multiply(&c, &a, &b);
        printf("product of order %d: %08x\n", n, checksum(&c));
        for (int round = 0; round < 4; round++) {
            convolve(d.cells, c.cells, n, n, blur);
            transpose(d.cells, n);
            convolve(c.cells, d.cells, n, n, blur);
        }
        printf("blurred: %08x\n", checksum(&c));
        free(a.cells);
        free(b.cells);
        free(c.cells);
        free(d.cells);
    }
    printf("paths: %ld\n", shortest_paths());
    return 0;
}
