/* An allocation is a kept connection whose hub runs under srun, and lasts as long as its daemon does. */
#ifndef LAB_PLACES_SLURM_ALLOCATION_H
#define LAB_PLACES_SLURM_ALLOCATION_H

#include "runners/places/ssh/daemon.h"

/* The field that it adds to the hub's greeting: the name of its job. */
#define ALLOCATION_NAME_FIELD "slurm_name"

extern const struct route allocation_route;

#endif
