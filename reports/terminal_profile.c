/* Counts beside the source lines that made them. */
#include "reports/advice.h"
#include "reports/terminal.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Each adds up to two counts. */
static const struct column {
    const char *above, *name;
    enum count first, second;
} columns[] = {
    {"global", "requests", COUNT_GLOBAL_LOAD_REQUESTS, COUNT_GLOBAL_STORE_REQUESTS},
    {"global", "sectors", COUNT_GLOBAL_LOAD_SECTORS, COUNT_GLOBAL_STORE_SECTORS},
    {"shared", "wavefronts", COUNT_SHARED_LOAD_WAVEFRONTS, COUNT_SHARED_STORE_WAVEFRONTS},
    {"bank", "conflicts", COUNT_SHARED_LOAD_CONFLICTS, COUNT_SHARED_STORE_CONFLICTS},
    {"divergent", "branches", COUNT_DIVERGENT_BRANCHES, COUNT_KINDS},
};

/* "?" for what was not measured. */
static const char *cell(struct arena *arena, const int64_t *counts, enum count first, enum count second)
{
    int64_t more = second == COUNT_KINDS ? 0 : counts[second];
    if (counts[first] == COUNT_UNKNOWN || more == COUNT_UNKNOWN)
        return "?";
    return str_format(arena, "%" PRIu64, (uint64_t)counts[first] + (uint64_t)more);
}

static void show_cells(struct page *page, const int64_t *counts, enum tone tone)
{
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        const char *text = cell(page->arena, counts, columns[i].first, columns[i].second);
        page_print(page, tone, " %10s", str_equal(text, "0") ? "." : text);
    }
}

static bool has_counts(const struct line_profile *line)
{
    for (size_t i = 0; i < COUNT_KINDS; i++)
        if (i != COUNT_BRANCHES && line->counts[i] > 0)
            return true;
    return false;
}

static int by_place(const void *left_line, const void *right_line)
{
    const struct line_profile *left = left_line, *right = right_line;
    int order = strcmp(left->file, right->file);
    return order ? order : (left->line > right->line) - (left->line < right->line);
}

static const char *path_of(struct page *page, const struct result *result, const struct line_profile *line)
{
    return line->excerpt ? page_path(page, result->folder, line->file) : line->file;
}

static void show_lines(struct page *page, const struct result *result, const struct line_profile *lines,
                       size_t count)
{
    const char *file = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct line_profile *line = &lines[i];
        if (!has_counts(line))
            continue;
        if (!str_equal(file, line->file)) {
            for (size_t j = 0; j < COUNT_OF(columns); j++)
                page_print(page, TONE_FAINT, " %10s", file ? "" : columns[j].name);
            page_print(page, TONE_AID, "   %s\n", path_of(page, result, line));
            file = line->file;
        }
        show_cells(page, line->counts, advice_for(page->arena, line->counts).count ? TONE_WARY : TONE_PLAIN);
        page_print(page, TONE_AID, " %5d | ", line->line);
        page_print(page, TONE_PLAIN, "%s\n", line->excerpt ? line->excerpt : "");
    }
}

static void show_kernel(struct page *page, const struct result *result, const struct kernel_profile *kernel)
{
    struct arena *arena = page->arena;
    size_t count = kernel->lines.count;
    struct line_profile *lines = arena_alloc(arena, count + 1, sizeof *lines);
    for (size_t i = 0; i < count; i++)
        lines[i] = kernel->lines.items[i];
    qsort(lines, count, sizeof *lines, by_place);

    page_print(page, TONE_STRONG, "kernel %s", kernel->name);
    page_print(page, TONE_PLAIN, ", %" PRId64 " launch%s\n", kernel->launches,
               kernel->launches == 1 ? "" : "es");
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        page_print(page, TONE_FAINT, " %10s", columns[i].above);
    page_print(page, TONE_PLAIN, "\n");
    show_lines(page, result, lines, count);
    show_cells(page, kernel->totals, TONE_STRONG);
    page_print(page, TONE_PLAIN, "   in all; shuffles %s, barriers %s, atomics %s",
               cell(arena, kernel->totals, COUNT_SHUFFLES, COUNT_KINDS),
               cell(arena, kernel->totals, COUNT_BARRIERS, COUNT_KINDS),
               cell(arena, kernel->totals, COUNT_ATOMICS, COUNT_KINDS));
    if (kernel->totals[COUNT_CONSTANT_LOAD_REQUESTS] > 0)
        page_print(page, TONE_PLAIN, ", constant loads %s",
                   cell(arena, kernel->totals, COUNT_CONSTANT_LOAD_REQUESTS, COUNT_KINDS));
    page_print(page, TONE_PLAIN, "\n");
    for (size_t i = 0; i < count; i++) {
        struct strings advice = advice_for(arena, lines[i].counts);
        for (size_t j = 0; j < advice.count; j++) {
            page_print(page, TONE_STRONG, "%s:%d: ", path_of(page, result, &lines[i]), lines[i].line);
            page_print(page, TONE_WARY, "advice: ");
            page_print(page, TONE_PLAIN, "%s\n", advice.items[j]);
        }
    }
    page_print(page, TONE_PLAIN, "\n");
}

void terminal_profile(struct page *page, const struct result *result)
{
    if (!result->counted_by)
        return;
    for (size_t i = 0; i < result->kernels.count; i++)
        show_kernel(page, result, &result->kernels.items[i]);
    if (result->kernels.count == 0)
        page_print(page, TONE_PLAIN, "no kernel was launched\n");
    else
        page_print(page, TONE_PLAIN, "counted by %s%s; a sector is 32 bytes\n",
                   str_equal(result->counted_by, "emulator") ? "the " : "", result->counted_by);
    if (result->kept_report)
        page_print(page, TONE_PLAIN, "the profiler's own report is %s\n", result->kept_report);
}
