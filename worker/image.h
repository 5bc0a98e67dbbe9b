/* The language images that a worker has. docs/languages.md describes their folders. */
#ifndef STOCKADE_WORKER_IMAGE_H
#define STOCKADE_WORKER_IMAGE_H

#include "core/config.h"
#include "core/language.h"

enum { IMAGE_FORMAT = 1 };

struct image {
    struct language language;
    const char *digest;  /* "sha256:..." */
    const char *version; /* Of the compiler or runtime. */
    const char *rootfs;  /* An absolute path without links. */
    const char *erofs;   /* The same files, packed; or NULL. */
    const char *standby; /* NAME=value that makes its interpreter wait for a job; or NULL. */
};

struct images {
    struct image *items; /* Sorted by id. */
    size_t count;
    struct arena arena;
};

/* Loads each image in the setting worker.images, or those that worker.languages names. Fails on a
 * damaged image, on a named one that is missing (-EINVAL), and where there is none at all. */
int images_load(struct images *images, const struct config *config, struct error *err);
const struct image *images_find(const struct images *images, const char *language); /* Or NULL. */
void images_free(struct images *images);

#endif
