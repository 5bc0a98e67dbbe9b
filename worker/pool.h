/* Booted, frozen, single-use sandboxes, kept for each language by its recent demand. */
#ifndef STOCKADE_WORKER_POOL_H
#define STOCKADE_WORKER_POOL_H

#include "worker/host.h"
#include "worker/sandbox.h"

struct pool;
struct pool_ticket;

/* why: sandboxes keep failing to boot, or the disk is full, so stop claiming. NULL: they boot
 * again. The pool keeps trying by itself. Called only on a change. */
typedef void pool_trouble_fn(const char *why, void *arg);
/* The callee owns sandbox, and must release it. warm: it did not have to wait for a boot.
 * If sandbox is NULL, *err says why. The ticket is no longer valid. */
typedef void pool_taken_fn(struct sandbox *sandbox, bool warm, const struct error *err, void *arg);

struct pool_counts {
    size_t warm, booting;
    uint64_t boots, boot_failures; /* Since the start. */
};

/* Borrows host. */
struct pool *pool_new(struct host *host, const struct config *config, pool_trouble_fn *trouble,
                      void *arg);
/* taken is called once, from the event loop and never from within this call, unless the ticket is
 * cancelled first. It is bounded by the setting worker.boot_timeout_ms. */
struct pool_ticket *pool_take(struct pool *pool, const struct manifest_boot *boot,
                              pool_taken_fn *taken, void *arg);
/* Sandboxes that boot from now on start step's process early, where the image can. It must hold
 * nothing of a job's, since another job will get the sandbox. */
void pool_expect(struct pool *pool, const struct manifest_boot *boot, const struct step *step);
const struct launcher *pool_launcher(const struct pool *pool, const struct manifest_boot *boot);
void pool_cancel(struct pool_ticket *ticket); /* Accepts NULL. */
struct pool_counts pool_counts(const struct pool *pool);
/* Releases its sandboxes and cancels its tickets. Not from one of its callbacks. Accepts NULL. */
void pool_free(struct pool *pool);

#endif
