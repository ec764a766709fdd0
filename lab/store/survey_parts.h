/* What the files of the survey share. */
#ifndef LAB_STORE_SURVEY_PARTS_H
#define LAB_STORE_SURVEY_PARTS_H

#include "lab/store/survey.h"

/* As survey_same_subject has it. */
#define SQL_SUBJECT "target, version, file, iif(version = 'sources', folder, '')"

/* Appends it, if it is still there. */
bool survey_load_run(struct store *store, int64_t id, result_list *runs, struct error *err);
bool survey_speeds(struct store *store, const char *condition, struct survey *survey, struct error *err);

#endif
