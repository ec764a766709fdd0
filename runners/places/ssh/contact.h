/* From a runner's settings to a hub that has greeted us: the choice of transport, the login, and the building
 * of the agent if the host lacks it. */
#ifndef LAB_PLACES_SSH_CONTACT_H
#define LAB_PLACES_SSH_CONTACT_H

#include "lab/run/runner.h"
#include "runners/places/ssh/transport.h"

struct link {
    struct transport transport;
    const char *greeting;       /* one whole record */
    const char *host, *carrier; /* as `lab disconnect` names them */
    /* After a failure: what the transport and the host printed, and whether a shell had answered. */
    const char *said;
    bool has_logged_in;
    double idle_ms;      /* after which it is closed */
    double retire_at_ms; /* from when it takes no new command; 0: never */
};

/* So that each client of the daemon is told. Adds nothing for a NULL value. */
void link_add_to_greeting(struct arena *arena, struct link *link, const char *key, const char *value);

/* Over SSH. Gives up once `cancel_fd` can be read. */
bool contact_make(struct runner *runner, int cancel_fd, struct link *link, struct error *err);

/* For a transport whose command may wait any time for its turn. */
struct contact_wait {
    void *context;
    /* Asked several times a second, until the command has started. */
    bool (*goes_on)(void *context, struct error *err);
    /* Why it never did. Always false. */
    bool (*explain)(void *context, const char *said, struct error *err);
};

/* The link's transport has been started, and gives this script to sh. */
extern const char contact_opening_script[];
bool contact_make_through(struct runner *runner, int cancel_fd, const struct contact_wait *wait,
                          struct link *link, struct error *err);

/* explain.c. Each always returns false. `said` is what the transport and the host have printed. */
bool explain_failed_login(const struct host *host, enum transport_kind kind, const char *said,
                          struct error *err);
/* `fault` is the word with which the bootstrap script gave up. */
bool explain_failed_setup(const struct host *host, const char *fault, const char *said, struct error *err);

#endif
