#include "lab/run/demands.h"

#include <math.h>

static double total_of(const kernel_list *kernels, enum count count)
{
    double total = 0;
    for (size_t i = 0; i < kernels->count; i++)
        total += (double)kernels->items[i].totals[count];
    return total;
}

static const char *name_of(struct arena *arena, const struct demand *demand)
{
    struct text name = {.arena = arena};
    text_addf(&name, "demand: %s", count_names[demand->count]);
    if (demand->per != COUNT_KINDS)
        text_addf(&name, " per %s", count_names[demand->per]);
    if (isfinite(demand->at_least))
        text_addf(&name, " >= %g", demand->at_least);
    if (isfinite(demand->at_most))
        text_addf(&name, " <= %g", demand->at_most);
    return name.data;
}

/* " (most at FILE:LINE)", for the line that goes furthest over the limit. */
static const char *worst_line(struct arena *arena, const kernel_list *kernels, const struct demand *demand)
{
    const struct line_profile *worst = NULL;
    double worst_excess = 0;
    for (size_t i = 0; i < kernels->count; i++)
        for (size_t j = 0; j < kernels->items[i].lines.count; j++) {
            const struct line_profile *line = &kernels->items[i].lines.items[j];
            double allowed =
                demand->per == COUNT_KINDS ? 0 : demand->at_most * (double)line->counts[demand->per];
            if ((double)line->counts[demand->count] - allowed > worst_excess) {
                worst_excess = (double)line->counts[demand->count] - allowed;
                worst = line;
            }
        }
    return worst ? str_format(arena, ", most of all at %s:%d", worst->file, worst->line) : "";
}

void demands_judge(struct arena *arena, const struct exercise *exercise, struct result *result)
{
    for (size_t i = 0; i < exercise->demands.count; i++) {
        const struct demand *demand = &exercise->demands.items[i];
        struct case_result *judged = result_case(arena, result, name_of(arena, demand));
        if (!result->counted_by)
            continue;
        double measured = total_of(&result->kernels, demand->count);
        if (demand->per != COUNT_KINDS && measured > 0)
            measured /= total_of(&result->kernels, demand->per);
        bool is_met = measured >= demand->at_least && measured <= demand->at_most;
        judged->is_checked = true;
        judged->verdict = is_met ? VERDICT_PASS : VERDICT_FAIL;
        judged->message =
            str_format(arena, "the emulator counted %g%s%s%s", measured,
                       measured > demand->at_most ? worst_line(arena, &result->kernels, demand) : "",
                       is_met || !demand->why ? "" : ". ", is_met || !demand->why ? "" : demand->why);
    }
}
