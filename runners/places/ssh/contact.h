/* From a runner's settings to a hub that has greeted us: the choice of transport, the login, and the building
 * of the agent if the host lacks it. */
#ifndef LAB_PLACES_SSH_CONTACT_H
#define LAB_PLACES_SSH_CONTACT_H

#include "lab/run/runner.h"
#include "runners/places/ssh/transport.h"

/* Gives up once `cancel_fd` can be read. The greeting is one whole record. */
bool contact_make(struct runner *runner, int cancel_fd, struct transport *transport, const char **greeting,
                  struct error *err);

/* explain.c. Each always returns false. `said` is what the transport and the host have printed. */
bool explain_failed_login(const struct host *host, enum transport_kind kind, const char *said,
                          struct error *err);
/* `fault` is the word with which the bootstrap script gave up. */
bool explain_failed_setup(const struct host *host, const char *fault, const char *said, struct error *err);

#endif
