// A qemu plugin. At exit it writes a line for each translated instruction to $REGCOLOR_COUNTS: its
// address, how often it ran, and whether it loads and stores. Past $REGCOLOR_LIMIT it ends the run.
//
// Distributions ship no header for plugins, so the few functions are declared here.

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef uint64_t Plugin;
void qemu_plugin_register_vcpu_init_cb(Plugin, void (*)(Plugin, unsigned));
void qemu_plugin_register_vcpu_tb_trans_cb(Plugin, void (*)(Plugin, void *));
void qemu_plugin_register_vcpu_tb_exec_cb(void *, void (*)(unsigned, void *), int, void *);
void qemu_plugin_register_vcpu_mem_cb(void *, void (*)(unsigned, uint32_t, uint64_t, void *), int, int, void *);
void qemu_plugin_register_atexit_cb(Plugin, void (*)(Plugin, void *), void *);
size_t qemu_plugin_tb_n_insns(const void *);
void *qemu_plugin_tb_get_insn(const void *, size_t);
uint64_t qemu_plugin_insn_vaddr(const void *);
bool qemu_plugin_mem_is_store(uint32_t);
enum { NO_REGISTERS = 0, LOADS_AND_STORES = 3 };

int qemu_plugin_version = VERSION;

struct Instruction {
  uint64_t address;
  bool accesses[2];
};

struct Block {
  struct Block *next;
  uint64_t runs;
  size_t length;
  struct Instruction instructions[];
};

static struct Block *blocks;
static uint64_t executed, limit;
static pid_t process;
// Atomic additions are slow, so they begin only when a second thread does.
static bool has_threads;

static void on_thread(Plugin plugin, unsigned cpu) {
  if (cpu > 0)
    has_threads = true;
}

static uint64_t add(uint64_t *counter, uint64_t more) {
  return has_threads ? __atomic_add_fetch(counter, more, __ATOMIC_RELAXED) : (*counter += more);
}

static void on_run(unsigned cpu, void *data) {
  struct Block *block = data;
  add(&block->runs, 1);
  if (add(&executed, block->length) > limit)
    _Exit(124);
}

static void on_access(unsigned cpu, uint32_t kind, uint64_t address, void *data) {
  ((struct Instruction *)data)->accesses[qemu_plugin_mem_is_store(kind)] = true;
}

static void on_translation(Plugin plugin, void *translated) {
  size_t length = qemu_plugin_tb_n_insns(translated);
  struct Block *block = calloc(1, sizeof *block + length * sizeof *block->instructions);
  block->next = blocks, block->length = length, blocks = block;
  for (size_t index = 0; index < length; index++) {
    void *instruction = qemu_plugin_tb_get_insn(translated, index);
    block->instructions[index].address = qemu_plugin_insn_vaddr(instruction);
    qemu_plugin_register_vcpu_mem_cb(instruction, on_access, NO_REGISTERS, LOADS_AND_STORES, &block->instructions[index]);
  }
  qemu_plugin_register_vcpu_tb_exec_cb(translated, on_run, NO_REGISTERS, block);
}

static void on_end(Plugin plugin, void *data) {
  // A forked child must not write over its parent's counts.
  if (getpid() != process)
    return;
  FILE *out = fopen(getenv("REGCOLOR_COUNTS"), "w");
  if (!out)
    return;
  for (struct Block *block = blocks; block; block = block->next)
    for (struct Instruction *it = block->instructions; it < block->instructions + block->length; it++)
      fprintf(out, "%" PRIu64 " %" PRIu64 " %d %d\n", it->address, block->runs, it->accesses[0], it->accesses[1]);
  fclose(out);
}

int qemu_plugin_install(Plugin plugin, const void *info, int argc, char **argv) {
  limit = strtoull(getenv("REGCOLOR_LIMIT"), NULL, 10);
  process = getpid();
  qemu_plugin_register_vcpu_init_cb(plugin, on_thread);
  qemu_plugin_register_vcpu_tb_trans_cb(plugin, on_translation);
  qemu_plugin_register_atexit_cb(plugin, on_end, NULL);
  return 0;
}
