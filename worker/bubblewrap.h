/* Commands for bubblewrap, which is the container tier's wall and confines the microvm's monitor.
 */
#ifndef STOCKADE_WORKER_BUBBLEWRAP_H
#define STOCKADE_WORKER_BUBBLEWRAP_H

#include "worker/tier.h"

enum { BUBBLEWRAP_MAX_WORDS = 160 };

struct bubblewrap {
    struct arena *arena;
    char **words; /* Ends with NULL. */
    size_t count;
};

/* Finds a tier's program, and the first version number that it prints. package is Debian's. */
int bubblewrap_find_program(const char *name, const char *package, struct arena *arena,
                            struct tier_runtime *runtime, struct error *err);
/* Starts a command with new namespaces of every kind but the users', and an empty root. */
struct bubblewrap bubblewrap_begin(const char *program, struct arena *arena);
void bubblewrap_add(struct bubblewrap *command, ...) __attribute__((sentinel));

#endif
