/* The process that keeps a connection between commands. To a command, its socket is an agent's stdin and
 * stdout: the daemon repeats the hub's greeting from memory, so the first thing to cross the network is the
 * command's job. It understands nothing of jobs, and so can never send one twice. */
#ifndef LAB_PLACES_SSH_DAEMON_H
#define LAB_PLACES_SSH_DAEMON_H

#include "lab/run/runner.h"
#include "runners/places/ssh/rendezvous.h"

/* Returns once a new daemon is listening, or has found that another has the lock. */
bool daemon_start(struct runner *runner, const struct rendezvous *rendezvous, struct error *err);

#endif
