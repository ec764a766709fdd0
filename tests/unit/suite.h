/* Each test_*.c is a program of its own: it defines this, and main.c runs it. */
#ifndef LAB_TESTS_SUITE_H
#define LAB_TESTS_SUITE_H

#include <check.h>

void add_tests(TCase *tests);

#endif
