#include "core/dataset.h"

const char *const dataset_label_names[] = {"public", "classified", NULL};

bool dataset_name_is_valid(const char *name)
{
    size_t len = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_");
    return len > 0 && len <= DATASET_MAX_NAME_BYTES && !name[len] && !strchr("-_", name[0]);
}

static void add_word(struct buffer *out, const char *name, enum dataset_label label)
{
    buffer_format(out, " data:%s:%s", dataset_label_names[label], name);
}

void dataset_add_needs(struct buffer *out, const struct job *job)
{
    for (size_t i = 0; i < job->datasets.count; i++)
        add_word(out, job->datasets.items[i], job->classified ? LABEL_CLASSIFIED : LABEL_PUBLIC);
}

void dataset_add_offers(struct buffer *out, struct datasets sets)
{
    for (size_t i = 0; i < sets.count; i++) {
        for (enum dataset_label label = sets.items[i].label; label < DATASET_LABELS; label++)
            add_word(out, sets.items[i].name, label);
    }
}
