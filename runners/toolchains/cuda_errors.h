/* What CUDA's errors and nvcc's complaints mean: whose fault each is, and what mends it. */
#ifndef LAB_TOOLCHAINS_CUDA_ERRORS_H
#define LAB_TOOLCHAINS_CUDA_ERRORS_H

#include "lab/run/attempt.h"

/* Each fails, naming the fix, if the machine is at fault and not the user's code.
 * `driver_version` is cudaDriverGetVersion's, or -1 if it is not known. */
bool cuda_check_error(const struct cuda_error *error, int driver_version, struct error *err);
bool nvcc_check_output(const char *output, struct error *err);

/* Turns the errors that the executions reported into findings, unless a better finding explains them. */
bool cuda_errors_read(struct attempt *attempt, struct error *err);

#endif
