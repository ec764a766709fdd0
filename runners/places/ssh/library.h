/* The libssh2 transport. It runs in a process of its own and behaves as `ssh HOST COMMAND` does, so that the
 * rest of lab sees one kind of transport, and can end one that is stuck. */
#ifndef LAB_PLACES_SSH_LIBRARY_H
#define LAB_PLACES_SSH_LIBRARY_H

#include "runners/places/ssh/host.h"

#include <libssh2.h>

/* Exit statuses. With each but the first, the reason is on stderr. */
enum library_outcome {
    LIBRARY_SERVED = 0,
    LIBRARY_DECLINED = 10, /* the command has not been run, and ssh may do better */
    LIBRARY_UNFIT = 11,    /* the same, and asking this server again would be no use */
    LIBRARY_FAILED = 255,  /* ssh would do no better */
};

enum library_outcome library_run(const struct host *host, const char *command);

/* channel.c: joins our stdin, stdout and stderr to the channel's, until either side ends. */
void channel_relay(LIBSSH2_SESSION *session, LIBSSH2_CHANNEL *channel, int socket_fd);

#endif
