#ifndef LAB_COURSE_FAULTS_H
#define LAB_COURSE_FAULTS_H

/* The kinds of finding that fail a running program, for a list's initializer. */
#define FAULT_KINDS                                                                                          \
    "out-of-bounds", "misaligned", "uninitialized", "race", "barrier", "api-error", "assert", "crash",       \
        "timeout"

#endif
