/* The host's side of a sandbox: a cgroup, and in it one process tree with namespaces of its own. */
#ifndef STOCKADE_WORKER_CELL_H
#define STOCKADE_WORKER_CELL_H

#include <sys/queue.h>

#include "core/dataset.h"
#include "worker/cgroup.h"

struct event_base;
struct cell;

/* All of a worker's cells, those that are being cleared away included. */
struct cells {
    struct event_base *base;
    const struct cgroup *parent;
    uint32_t cpu_percent;
    uint64_t made;
    LIST_HEAD(, cell) all;
};

struct cell_plan {
    const char *name; /* Of its cgroup. */
    char *const *command;
    const char *guest; /* The file that the command gets as descriptor 3. */
    uint32_t tasks;
    struct datasets datasets; /* Its processes see these folders as read-only. */
    uint64_t memory_bytes;
    bool urgent;
    void (*died)(void *arg); /* Unless it was discarded first. */
    void *arg;
};

/* The worker's ends of the process's stdin, stdout and stderr. None blocks. */
struct cell_pipes {
    int to, from, log;
};

/* The caller owns the pipes. */
int cell_new(struct cell **out, struct cells *cells, const struct cell_plan *plan,
             struct cell_pipes *pipes, struct error *err);
const struct cgroup *cell_cgroup(const struct cell *cell);
/* A cell that is not urgent has a low CPU weight for its first few seconds. This ends them. */
void cell_hurry(struct cell *cell);
int cell_freeze(struct cell *cell, bool frozen, struct error *err);
void cell_kill(struct cell *cell); /* Its cgroup can still be read. */
/* Kills it, and frees it in the background. Accepts NULL. */
void cell_discard(struct cell *cell);
/* Blocks until every cell is freed. A cgroup that is still busy is left for its parent's owner. */
void cells_finish(struct cells *cells);

#endif
