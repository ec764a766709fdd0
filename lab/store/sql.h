/* What the files of the store share: statements, and complaints. Formats are sqlite3_mprintf's, in which %Q
 * quotes a text and "%w" a name. */
#ifndef LAB_STORE_SQL_H
#define LAB_STORE_SQL_H

#include "lab/store/store.h"

#include <sqlite3.h>

const char *sql_format(struct arena *arena, const char *format, ...);
bool sql_execute(struct store *store, struct error *err, const char *format, ...);
/* The first column of each row; NULL is "". */
bool sql_texts(struct store *store, struct strings *texts, struct error *err, const char *format, ...);
/* The first column of the first row; 0 if there is none. */
bool sql_number(struct store *store, int64_t *number, struct error *err, const char *format, ...);
/* Lets Ctrl-C stop a long statement, which is then undone. */
void sql_allow_interruption(struct store *store);

/* A condition on a row of `runs`. The limit is left to the caller. */
const char *filter_condition(struct arena *arena, struct run_filter filter);
/* One for a student's run, even when no grading will look for it again. */
#define SQL_IS_GRADED "(grading_key IS NOT NULL OR version = 'submission')"

/* schema.c */

/* Says what SQLite says, and the way out. Both always return false. */
bool store_complain(const struct store *store, struct error *err);
bool store_call_damaged(const struct store *store, const char *sign, struct error *err);
/* Opens a copy at this lab's version, and only reads the original, which must exist. */
bool store_open_copy(struct arena *arena, const char *path, const char *copy_path, struct store *copy,
                     struct error *err);

#endif
