/* packaging/version reads it from here. */
#ifndef LAB_CLI_VERSION_H
#define LAB_CLI_VERSION_H

#define LAB_VERSION "0.2.0"

#endif
