#include "runners/toolchains/lab_cc.h"

bool lab_cc_exited_with(struct attempt *attempt, enum status status)
{
    const struct step_result *build = &attempt->outcome.steps[attempt->build_step];
    return build->end == STEP_EXITED && build->code == (int)status &&
           str_ends_with(attempt_step(attempt, attempt->build_step)->argv.items[0], "/lab-cc");
}

bool lab_cc_check_flags(struct attempt *attempt, const char *output, struct error *err)
{
    const struct runner_config *config = attempt->runner->config;
    if (config->flags.count == 0 || !lab_cc_exited_with(attempt, STATUS_USAGE))
        return true;
    return error_set(err, ERROR_USAGE, "the flags of runner '%s' in lab.yaml are refused: %s", config->name,
                     str_trim(attempt->arena, output));
}
