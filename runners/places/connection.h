/* The client's end of a stream to an agent. Every place has one, however it came by the descriptors. */
#ifndef LAB_PLACES_CONNECTION_H
#define LAB_PLACES_CONNECTION_H

#include "lab/run/runner.h"

struct connection {
    struct runner *runner;
    struct stream stream;
    double job_started_ms;
};

/* Takes over the descriptors, waits for the agent's greeting, and sends the kit if the place lacks it. */
bool connection_open(struct connection *connection, struct runner *runner, int in, int out,
                     struct error *err);
/* `project` is job->project as the place sees it. Returns once the whole job has been sent. */
bool connection_start(struct connection *connection, const struct job *job, const char *project,
                      struct error *err);
bool connection_finish(struct connection *connection, const struct job *job, struct job_result *result,
                       struct error *err);
void connection_close(struct connection *connection);

#endif
