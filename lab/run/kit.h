/* The programs that are built from the kit's sources, once, at each place. */
#ifndef LAB_RUN_KIT_H
#define LAB_RUN_KIT_H

#include "lab/run/runner.h"

#define KIT_LAB_CC JOB_KIT "/bin/lab-cc"
#define KIT_LAB_HOT JOB_KIT "/bin/lab-hot"

/* The flags for libc-only code, with any in $LAB_TOOL_CFLAGS. */
void kit_add_c_flags(struct arena *arena, struct strings *argv);
/* The agent as one source that includes nothing but the system's headers. */
struct text kit_agent_source(struct arena *arena);

/* A trusted step that makes `product`, from the kit's folder, with the place's C compiler. Add its sources.
 */
struct step kit_product_step(const struct runner *runner, const char *title, const char *product);
struct step kit_lab_cc_step(const struct runner *runner);
struct step kit_lab_hot_step(const struct runner *runner);
/* products/HASH-NAME, for a hash of `parts`, which ends with NULL. */
const char *kit_product_path(struct arena *arena, const char *name, const char *const *parts);

#endif
