#ifndef STOCKADE_WORKER_BUNDLE_H
#define STOCKADE_WORKER_BUNDLE_H

#include "core/json.h"
#include "worker/manifest.h"

/* Pure: the OCI config.json for a sandbox. The caller owns it. NULL if a path is not UTF-8.
 * guest_folder is mounted, unless it is NULL. */
json_t *bundle_spec(const struct manifest_boot *boot, const char *guest_folder);
/* Mounts places, and in it each of the sets. Their paths must be UTF-8. */
void bundle_add_datasets(json_t *spec, const char *places, struct datasets sets);

#endif
