/* What every role agrees on about data sets: names, labels and where a program finds them. */
#ifndef STOCKADE_CORE_DATASET_H
#define STOCKADE_CORE_DATASET_H

#include "core/job.h"

enum { DATASET_MAX_NAME_BYTES = 64, DATASET_MAX_COUNT = 256 };
enum dataset_label { LABEL_PUBLIC, LABEL_CLASSIFIED, DATASET_LABELS };

#define DATASET_PLACE "/stockade/data" /* In a sandbox, with "/NAME" after it. */
#define DATASET_NAME_RULE                                                                          \
    "1 to 64 lower-case letters, digits, - and _, starting with a letter or a digit"

extern const char *const dataset_label_names[]; /* Ends with NULL. */

/* One that a worker has. */
struct dataset {
    const char *name;
    enum dataset_label label;
    const char *folder;
};

struct datasets {
    struct dataset *items;
    size_t count;
};

bool dataset_name_is_valid(const char *name);

/* Words for the queue's lanes, each with a space before it. A worker offers a set for jobs whose
 * label is at least the set's, so a broker that has the lower label finds no worker. */
void dataset_add_needs(struct buffer *out, const struct job *job);
void dataset_add_offers(struct buffer *out, struct datasets sets);

#endif
