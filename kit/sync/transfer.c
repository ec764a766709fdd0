#include "kit/sync/transfer.h"

#include "kit/base/digest.h"
#include "kit/base/file.h"
#include "kit/base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OUTBOX_BACKLOG_BYTES = 256 * 1024 };

static const char *const verb_names[VERB_KINDS] = {"remove", "have", "touch", "copy", "put"};
static const char *const entry_kind_names[ENTRY_KINDS] = {"gone",   "file",    "link",
                                                          "folder", "program", "object"};

void record_add_bits(struct text *out, const char *key, uint64_t value)
{
    if (value)
        text_addf(out, "\t%s=%" PRIx64, key, value);
}

uint64_t record_bits(const struct record *record, const char *key)
{
    const char *value = record_get(record, key);
    return value ? strtoull(value, NULL, 16) : 0;
}

struct change *outbox_add(struct arena *arena, struct outbox *outbox, enum verb verb,
                          const struct entry *entry)
{
    struct change *change = LIST_ADD(arena, &outbox->changes);
    *change = (struct change){verb, .entry = *entry};
    return change;
}

static int outbox_compare(const void *left_change, const void *right_change)
{
    const struct change *left = left_change, *right = right_change;
    if (left->verb != right->verb)
        return left->verb < right->verb ? -1 : 1;
    if (left->verb == VERB_REMOVE)
        return strcmp(right->entry.path, left->entry.path);
    if ((left->entry.kind == ENTRY_FOLDER) != (right->entry.kind == ENTRY_FOLDER))
        return left->entry.kind == ENTRY_FOLDER ? -1 : 1;
    if (left->entry.modified_ns != right->entry.modified_ns)
        return left->entry.modified_ns < right->entry.modified_ns ? -1 : 1;
    return strcmp(left->entry.path, right->entry.path);
}

void outbox_sort(struct outbox *outbox)
{
    if (outbox->changes.count > 1)
        qsort(outbox->changes.items, outbox->changes.count, sizeof *outbox->changes.items, outbox_compare);
}

static void outbox_describe(const struct outbox *outbox, const struct change *change, const char *target,
                            struct stream *stream)
{
    const struct entry *entry = &change->entry;
    struct text *frame = stream_begin(stream, verb_names[change->verb]);
    record_add(frame, "path", entry->path);
    record_add_bits(frame, "survey", entry->survey);
    record_add_bits(frame, "generation", entry->survey ? entry->generation : 0);
    if (change->verb != VERB_REMOVE) {
        record_add(frame, "kind", entry_kind_names[entry->kind]);
        record_add_bits(frame, "digest", entry->digest);
        record_add_bits(frame, "runnable", entry->is_runnable);
        record_add_bits(frame, "made_there", entry->is_made_there);
        record_add_bits(frame, "newer", change->is_newer);
        record_add(frame, "target", target);
        record_add(frame, "mirror", change->from_mirror);
    }
    if (change->verb > VERB_TOUCH && entry->kind != ENTRY_FOLDER)
        record_add_int(frame, "age_ns", outbox->tree->opened_ns - entry->modified_ns);
    stream_end(stream, NULL, 0);
}

/* True once the file has been read to its end, or has failed. */
static bool outbox_send_piece(struct outbox *outbox, struct change *change, struct stream *stream)
{
    bool is_first = !outbox->is_reading;
    if (is_first) {
        outbox->fd = tree_read(outbox->tree, change->entry.path);
        change->entry.digest = 0;
    }
    char piece[TREE_PIECE_BYTES];
    long length = outbox->fd >= 0 ? tree_read_piece(outbox->fd, piece) : -1;
    if (length < 0) {
        change->failure = errno;
    } else {
        change->entry.digest = digest_bytes(change->entry.digest, piece, (size_t)length);
        struct text *frame = stream_begin(stream, "data");
        record_add_bits(frame, "first", is_first);
        record_add_bits(frame, "runnable", is_first && change->entry.is_runnable);
        struct stat status;
        record_add_bits(frame, "private",
                        is_first && fstat(outbox->fd, &status) == 0 && !(status.st_mode & 077));
        stream_end(stream, piece, (size_t)length);
    }
    outbox->is_reading = length == TREE_PIECE_BYTES;
    if (!outbox->is_reading)
        fd_close(&outbox->fd);
    return !outbox->is_reading;
}

bool outbox_send(struct outbox *outbox, struct stream *stream)
{
    while (outbox->next < outbox->changes.count && stream_backlog(stream) < OUTBOX_BACKLOG_BYTES) {
        struct change *change = &outbox->changes.items[outbox->next];
        char link[PATH_MAX];
        const char *target = change->target;
        if (change->verb == VERB_PUT && change->entry.kind == ENTRY_FILE &&
            !outbox_send_piece(outbox, change, stream))
            continue;
        if (change->verb == VERB_PUT && change->entry.kind == ENTRY_LINK) {
            target = link;
            if (tree_read_link(outbox->tree, change->entry.path, link))
                change->entry.digest = digest_bytes(0, link, strlen(link));
            else
                change->failure = errno;
        }
        if (!change->failure)
            outbox_describe(outbox, change, target, stream);
        outbox->next++;
    }
    return outbox->next == outbox->changes.count;
}

void outbox_clear(struct outbox *outbox)
{
    if (outbox->is_reading)
        fd_close(&outbox->fd);
    *outbox = (struct outbox){.tree = outbox->tree};
}

static size_t inbox_find_name(const char *const *names, size_t count, const char *name)
{
    size_t index = 0;
    while (index < count && !str_equal(names[index], name))
        index++;
    return index;
}

bool inbox_wants(const struct frame *frame)
{
    return str_equal(frame->record.type, "data") ||
           inbox_find_name(verb_names, VERB_KINDS, frame->record.type) < VERB_KINDS;
}

const char *inbox_new_draft(struct inbox *inbox)
{
    const char *draft = str_format(inbox->arena, "%s/" FILE_DRAFT_PREFIX "%d-%zu", inbox->folder,
                                   (int)getpid(), inbox->drafts.count);
    strings_add(inbox->arena, &inbox->drafts, draft);
    unlink(draft);
    return draft;
}

/* Closing is when a network disk says that it is full. */
static bool inbox_end_draft(struct inbox *inbox)
{
    bool was_writing = inbox->is_writing;
    inbox->is_writing = false;
    return !was_writing || close(inbox->fd) == 0;
}

static bool inbox_take_data(struct inbox *inbox, const struct frame *frame, struct error *err)
{
    if (record_bits(&frame->record, "first") || !inbox->is_writing) {
        inbox_end_draft(inbox);
        inbox->fd = open(inbox_new_draft(inbox), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                         (record_bits(&frame->record, "runnable") ? 0777 : 0666) &
                             (record_bits(&frame->record, "private") ? 0700 : 0777));
        inbox->is_writing = inbox->fd >= 0;
    }
    return (inbox->is_writing && fd_write_all(inbox->fd, frame->payload, frame->bytes)) ||
           error_from_errno(err, "write a file in", inbox->folder);
}

static const char *inbox_copy(struct inbox *inbox, const struct record *record, const char *key)
{
    return str_copy(inbox->arena, record_text(record, key));
}

bool inbox_take(struct inbox *inbox, const struct frame *frame, struct error *err)
{
    const struct record *record = &frame->record;
    if (str_equal(record->type, "data"))
        return inbox_take_data(inbox, frame, err);
    struct change change = {
        .verb = (enum verb)inbox_find_name(verb_names, VERB_KINDS, record->type),
        .entry = {.path = inbox_copy(inbox, record, "path"),
                  .kind = (enum entry_kind)(
                      inbox_find_name(entry_kind_names, ENTRY_KINDS, record_get(record, "kind")) %
                      ENTRY_KINDS),
                  .digest = record_bits(record, "digest"),
                  .survey = record_bits(record, "survey"),
                  .generation = record_bits(record, "generation"),
                  .is_runnable = record_bits(record, "runnable"),
                  .is_made_there = record_bits(record, "made_there")},
        .target = inbox_copy(inbox, record, "target"),
        .from_mirror = inbox_copy(inbox, record, "mirror"),
        .age_ns = record_int(record, "age_ns"),
        .is_newer = record_bits(record, "newer"),
    };
    if (change.verb == VERB_PUT && change.entry.kind == ENTRY_FILE) {
        if (!inbox->is_writing)
            return error_set(err, ERROR_RUNNER, "%s came without its content", change.entry.path);
        change.draft = inbox->drafts.items[inbox->drafts.count - 1];
    }
    if (!inbox_end_draft(inbox))
        return error_from_errno(err, "write a file in", inbox->folder);
    if (change.verb == VERB_REMOVE || change.entry.kind != ENTRY_GONE)
        *LIST_ADD(inbox->arena, &inbox->changes) = change;
    return true;
}

void inbox_clear(struct inbox *inbox)
{
    inbox_end_draft(inbox);
    for (size_t i = 0; i < inbox->drafts.count; i++)
        unlink(inbox->drafts.items[i]);
    *inbox = (struct inbox){.arena = inbox->arena, .folder = inbox->folder};
}

void inbox_remove_stale(const struct inbox *inbox)
{
    struct arena scratch = {0};
    struct strings names = folder_list(&scratch, inbox->folder);
    for (size_t i = 0; i < names.count; i++) {
        long pid = str_starts_with(names.items[i], FILE_DRAFT_PREFIX)
                       ? strtol(names.items[i] + strlen(FILE_DRAFT_PREFIX), NULL, 10)
                       : 0;
        if (pid > 0 && pid <= INT32_MAX && kill((pid_t)pid, 0) != 0 && errno == ESRCH)
            unlink(path_join(&scratch, inbox->folder, names.items[i]));
    }
    arena_release(&scratch);
}
