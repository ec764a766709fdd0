/* Public keys: those on record for a host, and the user's own. ssh-keygen reads the files, because libssh2's
 * reader misses wildcards and accepts a revoked key. A key is written "TYPE BASE64". */
#ifndef LAB_PLACES_SSH_KEYS_H
#define LAB_PLACES_SSH_KEYS_H

#include "runners/places/ssh/host.h"

struct known_keys {
    struct strings trusted, revoked;
};

struct identity {
    const char *path, *key;
    bool is_unlocked; /* the file holds the private key, with no passphrase */
};

typedef LIST(struct identity) identity_list;

/* What the host is called in known_hosts: "box" or "[box]:2222". */
const char *keys_host_name(const struct host *host);
/* False if some file could not be searched, so that a revocation may have been missed. */
bool keys_on_record(const struct host *host, struct known_keys *known);
/* The host's IdentityFile entries that exist, in order. */
identity_list keys_of_user(const struct host *host);

/* From the form in which keys travel. */
const char *key_from_blob(struct arena *arena, const void *blob, size_t length);
/* Whether a signature algorithm, such as rsa-sha2-512, goes with the key. */
bool key_suits(const char *key, const char *algorithm);

#endif
