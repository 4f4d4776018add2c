/* Preloaded into ScaLAPACK's test programs. In 2.2.1, PDLACON branches on an estimate that its
 * callers never set, so the ranks can disagree, and then abort or hang, watched or not. */
#define _GNU_SOURCE
#include <dlfcn.h>

typedef void estimator(int *n, double *v, int *iv, int *jv, int *descv, double *x, int *ix, int *jx,
                       int *descx, int *signs, double *estimate, int *kase);
estimator pdlacon_;

void pdlacon_(int *n, double *v, int *iv, int *jv, int *descv, double *x, int *ix, int *jx,
              int *descx, int *signs, double *estimate, int *kase)
{
    static estimator *real;
    if (!real)
        real = (estimator *)dlsym(RTLD_NEXT, "pdlacon_");
    if (*kase == 0) /* the first call of an estimation */
        *estimate = 0;
    real(n, v, iv, jv, descv, x, ix, jx, descx, signs, estimate, kase);
}
