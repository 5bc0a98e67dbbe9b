/* The socket on which one sandbox's kernel reports what its programs do. */
#ifndef STOCKADE_WORKER_OBSERVER_H
#define STOCKADE_WORKER_OBSERVER_H

#include "core/dataset.h"

struct event_base;
struct observer;

/* Listens, and writes the trace session to session_path. Borrows sets. */
int observer_new(struct observer **out, struct event_base *base, const char *session_path,
                 struct datasets sets, size_t test_count, struct error *err);
/* The effects since the last call, as JSON that lives until the next. Empty for NULL. */
struct span observer_take(struct observer *observer);
void observer_free(struct observer *observer); /* Accepts NULL. */

#endif
