/* A process that runs one command on a host: libssh2 in a fork of ours, or the system's ssh. */
#ifndef LAB_PLACES_SSH_TRANSPORT_H
#define LAB_PLACES_SSH_TRANSPORT_H

#include "runners/places/ssh/host.h"

#include <sys/types.h>

struct transport {
    enum transport_kind kind;
    pid_t pid;
    int fd;        /* the command's stdin and stdout */
    int errors_fd; /* its stderr, and the transport's own */
};

bool transport_start(struct transport *transport, enum transport_kind kind, const struct host *host,
                     const char *command, struct error *err);
/* A fork of ours, in which `carry` moves its stdin and stdout to and from the command, and gives its status.
 */
bool transport_fork(struct transport *transport, int (*carry)(const void *context), const void *context,
                    struct error *err);
/* Ends it if need be, and gives its exit code. Does nothing the second time. */
int transport_stop(struct transport *transport);

#endif
