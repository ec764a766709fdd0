#include "lab/run/demands.h"

#include <math.h>
#include <string.h>

static double total_of(const kernel_list *kernels, enum count count)
{
    double total = 0;
    for (size_t i = 0; i < kernels->count; i++)
        total += (double)kernels->items[i].totals[count];
    return total;
}

static double sum_of(const struct demand *demand, const int64_t counts[COUNT_KINDS])
{
    double sum = 0;
    for (size_t i = 0; i < demand->counts.count; i++)
        sum += (double)counts[demand->counts.items[i]];
    return sum;
}

static double measure(const kernel_list *kernels, const struct demand *demand)
{
    double sum = 0;
    for (size_t i = 0; i < kernels->count; i++)
        sum += sum_of(demand, kernels->items[i].totals);
    if (sum == 0)
        return 0;
    return sum / (demand->per_count == COUNT_KINDS ? demand->per_size : total_of(kernels, demand->per_count));
}

static const char *name_of(struct arena *arena, const struct demand *demand)
{
    struct text name = {.arena = arena};
    for (size_t i = 0; i < demand->counts.count; i++)
        text_addf(&name, "%s %s", i ? " +" : DEMAND_CASE, count_names[demand->counts.items[i]]);
    if (demand->per)
        text_addf(&name, strpbrk(demand->per, "+-*/") ? " per (%s)" : " per %s", demand->per);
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
            double excess = sum_of(demand, line->counts);
            if (demand->per_count != COUNT_KINDS)
                excess -= demand->at_most * (double)line->counts[demand->per_count];
            if (excess > worst_excess) {
                worst_excess = excess;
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
        double measured = measure(&result->kernels, demand);
        bool is_met = measured >= demand->at_least && measured <= demand->at_most;
        judged->is_checked = true;
        judged->verdict = is_met ? VERDICT_PASS : VERDICT_FAIL;
        const char *counted =
            isinf(measured) ? str_format(arena, "no %s", demand->per) : str_format(arena, "%g", measured);
        judged->message = str_format(
            arena, "the emulator counted %s%s%s%s", counted,
            measured > demand->at_most && isfinite(measured) ? worst_line(arena, &result->kernels, demand)
                                                             : "",
            is_met || !demand->why ? "" : ". ", is_met || !demand->why ? "" : demand->why);
    }
}
