/* diagnosis.h: the doctor's answers, one a line on stdout, each fault with its remedy. */
#ifndef TW_CLI_DOCTOR_DIAGNOSIS_H
#define TW_CLI_DOCTOR_DIAGNOSIS_H

enum tw_grade {
    TW_GRADE_OK,
    TW_GRADE_NOTE,    /* the job is seen, but less well than it could be */
    TW_GRADE_PROBLEM, /* the job is not seen, or not kept */
};

struct tw_diagnosis {
    const char *topic; /* of the lines that follow */
    unsigned problems;
};

/* `remedy` may be NULL. The text may quote anything: it is made harmless for a terminal. */
void tw_diagnose(struct tw_diagnosis *diagnosis, enum tw_grade grade, const char *remedy,
                 const char *format, ...) __attribute__((format(printf, 4, 5)));

#endif
