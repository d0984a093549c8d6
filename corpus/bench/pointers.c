/* Pointer chasing: a balanced tree, a chained hash table, and a list that is sorted and reversed. */
#include <stdio.h>
#include <stdlib.h>

#define COUNT 8000
#define BUCKETS 1021

struct node {
    long key;
    int height;
    struct node *left, *right, *next;
};

static int height(const struct node *tree) { return tree ? tree->height : 0; }

static struct node *measured(struct node *tree) {
    int left = height(tree->left), right = height(tree->right);
    tree->height = 1 + (left > right ? left : right);
    return tree;
}

static struct node *rotate_left(struct node *tree) {
    struct node *top = tree->right;
    tree->right = top->left;
    top->left = measured(tree);
    return measured(top);
}

static struct node *rotate_right(struct node *tree) {
    struct node *top = tree->left;
    tree->left = top->right;
    top->right = measured(tree);
    return measured(top);
}

struct node *insert(struct node *tree, struct node *node) {
    if (!tree) return measured(node);
    if (node->key < tree->key) tree->left = insert(tree->left, node);
    else tree->right = insert(tree->right, node);
    int balance = height(tree->left) - height(tree->right);
    if (balance > 1) {
        if (height(tree->left->left) < height(tree->left->right)) tree->left = rotate_left(tree->left);
        return rotate_right(tree);
    }
    if (balance < -1) {
        if (height(tree->right->right) < height(tree->right->left)) tree->right = rotate_right(tree->right);
        return rotate_left(tree);
    }
    return measured(tree);
}

const struct node *find(const struct node *tree, long key) {
    while (tree && tree->key != key) tree = key < tree->key ? tree->left : tree->right;
    return tree;
}

static struct node *buckets[BUCKETS];

static struct node **link_to(long key) {
    struct node **link = &buckets[key % BUCKETS];
    while (*link && (*link)->key != key) link = &(*link)->next;
    return link;
}

struct node *sort_list(struct node *list) {
    if (!list || !list->next) return list;
    struct node *slow = list;
    for (struct node *fast = list->next; fast && fast->next; fast = fast->next->next) slow = slow->next;
    struct node *b = sort_list(slow->next), head, *tail = &head;
    slow->next = NULL;
    struct node *a = sort_list(list);
    while (a && b) {
        if (a->key <= b->key) tail->next = a, a = a->next;
        else tail->next = b, b = b->next;
        tail = tail->next;
    }
    tail->next = a ? a : b;
    return head.next;
}

struct node *reverse(struct node *list) {
    struct node *reversed = NULL;
    while (list) {
        struct node *rest = list->next;
        list->next = reversed;
        reversed = list;
        list = rest;
    }
    return reversed;
}

int main(void) {
    struct node *nodes = calloc(COUNT, sizeof *nodes), *tree = NULL, *list = NULL;
    long key = 1;
    for (int i = 0; i < COUNT; i++) {
        key = key * 48271 % 2147483647;
        nodes[i].key = key % 40000;
        struct node **link = link_to(nodes[i].key);
        if (*link) continue;
        *link = &nodes[i];
        tree = insert(tree, &nodes[i]);
    }
    int in_tree = 0, in_table = 0;
    for (key = 0; key < 40000; key++) {
        in_tree += find(tree, key) != NULL;
        in_table += *link_to(key) != NULL;
    }
    printf("height %d, %d in the tree, %d in the table\n", height(tree), in_tree, in_table);

    for (int i = 0; i < BUCKETS; i++)
        while (buckets[i]) {
            struct node *node = buckets[i];
            buckets[i] = node->next;
            node->next = list;
            list = node;
        }
    unsigned long digest = 0;
    for (struct node *node = reverse(sort_list(list)); node; node = node->next) digest = digest * 131 + node->key;
    printf("digest %lx\n", digest);
    free(nodes);
    return 0;
}
