/* A qemu-user plugin that counts how often each guest instruction runs.
   Its one argument is `out=FILE`. Each line there is an address in hexadecimal and a count; an address that is in
   several translation blocks has several lines.
   Debian ships no qemu-plugin.h, so the few calls used are declared here (plugin API 1, qemu 7). */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct block;
struct instruction;
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*on_block)(uint64_t, struct block *));
void qemu_plugin_register_vcpu_tb_exec_inline(struct block *, int op, void *counter, uint64_t amount);
void qemu_plugin_register_atexit_cb(uint64_t id, void (*on_exit)(uint64_t, void *), void *data);
size_t qemu_plugin_tb_n_insns(const struct block *);
struct instruction *qemu_plugin_tb_get_insn(const struct block *, size_t index);
uint64_t qemu_plugin_insn_vaddr(const struct instruction *);

enum { INLINE_ADD_U64 };

struct tally {
    struct tally *next;
    uint64_t runs;
    size_t length;
    uint64_t addresses[];
};

int qemu_plugin_version = 1;
static struct tally *tallies;
static FILE *out;

static void count_block(uint64_t id, struct block *block) {
    size_t length = qemu_plugin_tb_n_insns(block);
    struct tally *tally = malloc(sizeof *tally + length * sizeof *tally->addresses);
    if (!tally) abort();
    *tally = (struct tally){.next = tallies, .length = length};
    for (size_t i = 0; i < length; i++) tally->addresses[i] = qemu_plugin_insn_vaddr(qemu_plugin_tb_get_insn(block, i));
    tallies = tally;
    qemu_plugin_register_vcpu_tb_exec_inline(block, INLINE_ADD_U64, &tally->runs, 1);
}

static void report(uint64_t id, void *data) {
    for (struct tally *tally = tallies; tally; tally = tally->next)
        for (size_t i = 0; i < tally->length; i++) fprintf(out, "%" PRIx64 " %" PRIu64 "\n", tally->addresses[i], tally->runs);
    fclose(out);
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv) {
    if (argc != 1 || strncmp(argv[0], "out=", 4) != 0 || !(out = fopen(argv[0] + 4, "w"))) return 1;
    qemu_plugin_register_vcpu_tb_trans_cb(id, count_block);
    qemu_plugin_register_atexit_cb(id, report, NULL);
    return 0;
}
