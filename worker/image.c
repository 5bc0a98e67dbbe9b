#include "worker/image.h"

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

#include "core/file.h"
#include "core/json.h"

enum { RECORD_MAX_BYTES = 65536 };

static int read_record(const char *folder, struct arena *arena, struct image *image,
                       struct error *err)
{
    AUTO_BUFFER struct buffer text = {0};
    int result =
        file_read(arena_format(arena, "%s/image.json", folder), RECORD_MAX_BYTES, &text, err);
    if (result < 0)
        return result;
    AUTO_JSON json_t *record = json_loadb(buffer_text(&text), text.len, 0, NULL);
    image->digest = arena_string(arena, json_text_at(record, "digest"));
    image->version = arena_string(arena, json_text_at(record, "version"));
    if (!image->digest || !image->version)
        return error_set(err, EBADMSG, "image.json is damaged");
    if (json_integer_value(json_object_get(record, "format")) != IMAGE_FORMAT)
        return error_set(err, ENOTSUP, "image.json does not have format %d", IMAGE_FORMAT);
    return 0;
}

static int read_image(const char *folder, const char *id, struct arena *arena, struct image *image,
                      struct error *err)
{
    AUTO_BUFFER struct buffer yaml = {0};
    const char *path = arena_format(arena, "%s/language.yaml", folder);
    if (file_read(path, LANGUAGE_MAX_BYTES, &yaml, err) < 0 ||
        language_parse(buffer_span(&yaml), arena, &image->language, err) < 0)
        return -EBADMSG;
    if (strcmp(image->language.id, id) != 0)
        return error_set(err, EBADMSG, "its language.yaml is for %s", image->language.id);
    AUTO_FREE char *rootfs = realpath(arena_format(arena, "%s/rootfs", folder), NULL);
    if (!rootfs)
        return error_system(err, errno, "cannot open its rootfs");
    image->rootfs = arena_string(arena, rootfs);
    AUTO_FREE char *erofs = realpath(arena_format(arena, "%s/rootfs.erofs", folder), NULL);
    image->erofs = arena_string(arena, erofs);
    AUTO_BUFFER struct buffer standby = {0};
    if (file_read(arena_format(arena, "%s/opt/stockade/standby.env", rootfs), RECORD_MAX_BYTES,
                  &standby, err) == 0) {
        buffer_truncate(&standby, strcspn(buffer_text(&standby), "\r\n"));
        image->standby = arena_string(arena, buffer_text(&standby));
    }
    return read_record(folder, arena, image, err);
}

static bool is_listed(const char *const *names, const char *name)
{
    while (*names && strcmp(*names, name) != 0)
        names++;
    return *names != NULL;
}

/* A folder without image.json is a build that is under way, or no image at all. */
static int add_if_image(struct images *images, const char *root, const char *id, struct error *err)
{
    const char *folder = arena_format(&images->arena, "%s/%s", root, id);
    if (id[0] == '.' || access(arena_format(&images->arena, "%s/image.json", folder), F_OK) < 0)
        return 0;
    int result = read_image(folder, id, &images->arena, &images->items[images->count], err);
    if (result < 0)
        return error_wrap(err, result, "the image %s needs building again", folder);
    images->count++;
    return 0;
}

static int load(struct images *images, const char *root, const char *const *wanted,
                struct error *err)
{
    struct dirent **entries = NULL;
    int count = scandir(root, &entries, NULL, alphasort);
    if (count < 0 && errno != ENOENT)
        return error_system(err, errno, "cannot list the images in %s", root);
    images->items = arena_new(&images->arena, (size_t)MAX(count, 0), sizeof(*images->items));
    int result = 0;
    for (int i = 0; i < count; i++) {
        if (result == 0 && (!*wanted || is_listed(wanted, entries[i]->d_name)))
            result = add_if_image(images, root, entries[i]->d_name, err);
        free(entries[i]);
    }
    free(entries);

    for (; result == 0 && *wanted; wanted++) {
        if (!images_find(images, *wanted))
            result =
                error_set(err, EINVAL, "%s has no image for %s. Run: sudo stockade image build %s",
                          root, *wanted, *wanted);
    }
    if (result == 0 && images->count == 0)
        result = error_set(err, ENOENT, "%s holds no images. Run: sudo stockade image build", root);
    return result;
}

int images_load(struct images *images, const struct config *config, struct error *err)
{
    *images = (struct images){0};
    const char *given = config_text(config, "worker.images");
    AUTO_FREE char *root = *given ? memory_string(given) : file_beside_executable("images");
    int result = load(images, root, config_list(config, "worker.languages"), err);
    if (result < 0)
        images_free(images);
    return result;
}

const struct image *images_find(const struct images *images, const char *language)
{
    for (size_t i = 0; i < images->count; i++) {
        if (strcmp(images->items[i].language.id, language) == 0)
            return &images->items[i];
    }
    return NULL;
}

void images_free(struct images *images)
{
    arena_free(&images->arena);
    *images = (struct images){0};
}
