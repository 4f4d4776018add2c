/* Names as the source has them, whose code a name stands for, and the index of address ranges. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/names.h"
#include "symbols/origin.h"
#include "symbols/spans.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

static void expect(char *made, const char *wanted)
{
    assert_non_null(made);
    assert_string_equal(made, wanted);
    free(made);
}

static void symbols_lose_what_compilers_added(void **state)
{
    (void)state;
    expect(tw_name_from_symbol("pack.constprop.0", false), "pack");
    expect(tw_name_from_symbol("memcpy@GLIBC_2.2.5", false), "memcpy");
    expect(tw_name_from_symbol("_ZN4grid4HaloIdLi3EE8exchangeEPKdl.cold", false),
           "grid::Halo<double, 3>::exchange");
    expect(tw_name_from_symbol("_Znonsense", false), "_Znonsense");
    expect(tw_name_from_symbol("__halo_MOD_set_up", false), "set_up");
    expect(tw_name_from_symbol("halo_mp_set_up_", true), "set_up");
    expect(tw_name_from_symbol("_QMhaloPset_up", true), "set_up");
    expect(tw_name_from_symbol("exchange_", true), "exchange");
    expect(tw_name_from_symbol("exchange_", false), "exchange_");
    expect(tw_name_from_symbol("__halo_MOD_ends_", true), "ends_");
    expect(tw_name_from_symbol(".", true), ".");
}

static void cython_functions_have_their_python_names(void **state)
{
    (void)state;
    expect(tw_name_from_symbol("__pyx_pw_8petsc4py_5PETSc_2DM_97globalToLocal", false),
           "petsc4py.PETSc.DM.globalToLocal");
    expect(tw_name_from_symbol("__pyx_f_4h5py_6_proxy_dset_rw.isra.0", false),
           "h5py._proxy.dset_rw");
    expect(tw_name_from_cython("__pyx_pw_4mesh_3get_size"), "mesh.get_size");
    expect(tw_name_from_cython("__pyx_pf_4mesh_4Grid_refine"), "mesh.Grid.refine");
    expect(tw_name_from_cython("__pyx_f_99999999999999999999999cut"), "cut");
    assert_null(tw_name_from_cython("__pyx_tp_new_4mesh_Grid"));
}

static const char *const cxx_names[][2] = {
    {"void ns::f<int>(int, char const*) const &", "ns::f<int>"},
    {"(anonymous namespace)::helper()", "helper"},
    {"main::{lambda(int)#1}::operator()(int) const", "main::{lambda}"},
    {"main::$_0::operator()(int) const", "main::{lambda}"},
    {"Row::operator()(int)", "Row::operator()"},
    {"Row::operator<(Row const&) const", "Row::operator<"},
    {"Row::operator unsigned int() const", "Row::operator unsigned int"},
    {"Row::~Row()", "Row::~Row"},
    {"name[abi:cxx11](int)", "name"},
    {"std::vector<int, std::allocator<int> > make<std::array<long, 2ul> >()",
     "make<std::array<long, 2ul>>"},
    {"Box<std::map<int, double, std::less<int>, std::allocator<int> > >::put(int)",
     "Box<...>::put"},
};

static void cxx_names_are_shortened(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT(cxx_names); i++)
        expect(tw_name_shorten(cxx_names[i][0]), cxx_names[i][1]);
}

static void a_cut_name_is_never_read_past_its_end(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT(cxx_names); i++)
        for (size_t length = 1; length < strlen(cxx_names[i][0]); length++) {
            char *cut = strndup(cxx_names[i][0], length), *name = tw_name_shorten(cut);
            assert_true(name && name[0]);
            free(name);
            free(cut);
        }
}

static void paths_are_joined_and_tidied(void **state)
{
    (void)state;
    expect(tw_name_join_path("/work/build", "../src/./halo.c"), "/work/src/halo.c");
    expect(tw_name_join_path("/work", "/src//halo.c"), "/src/halo.c");
    expect(tw_name_join_path("/", "../../halo.c"), "/halo.c");
    expect(tw_name_join_path("/work", ".."), "/");
    expect(tw_name_join_path(NULL, "../halo.c"), "../halo.c");
}

static void objects_are_told_apart(void **state)
{
    static const struct {
        const char *path;
        unsigned flags;
        enum tw_origin origin;
    } objects[] = {
        {"/usr/lib/tests/xdllt", TW_MODULE_MAIN, TW_ORIGIN_USER},
        {"/home/u/libocean.so", 0, TW_ORIGIN_USER},
        {"/home/u/libocean.so.2", 0, TW_ORIGIN_VERSIONED},
        {"/home/u/petsc/lib/libpetsc.so.3.24", 0, TW_ORIGIN_LIBRARY},
        {"/opt/site/lib/libmesh.so", 0, TW_ORIGIN_INSTALLED},
        {"/home/u/libanything.so", TW_MODULE_MPI, TW_ORIGIN_MPI},
        {"/lib/libmpi_usempif08.so.40", 0, TW_ORIGIN_MPI},
        {"/e/site-packages/mpi4py/MPI.cpython-313.so", 0, TW_ORIGIN_MPI4PY},
        {"/usr/bin/python3.11", TW_MODULE_MAIN, TW_ORIGIN_INTERPRETER},
        {"/lib/libc.so.6", 0, TW_ORIGIN_RUNTIME},
    };
    (void)state;
    for (size_t i = 0; i < COUNT(objects); i++)
        assert_int_equal(tw_origin_of_object(objects[i].path, objects[i].flags), objects[i].origin);
    assert_true(tw_origin_installed_together("/opt/ocean/bin/ocean", "/opt/ocean/lib/libsea.so"));
    assert_false(tw_origin_installed_together("/usr/local/bin/ocean", "/usr/local/lib/libsea.so"));
}

static void wrappers_are_known_in_every_language(void **state)
{
    (void)state;
    assert_true(tw_origin_is_wrapper("PMPI_Type_free"));
    assert_true(tw_origin_is_wrapper("mpi_type_vector_f08_"));
    assert_true(tw_origin_is_wrapper("MPI::Datatype::Create_vector"));
    assert_false(tw_origin_is_wrapper("mpi_type_vector_cache"));
    assert_false(tw_origin_is_wrapper("mpi_setup"));
    assert_false(tw_origin_is_wrapper(""));
}

static bool is_library(const char *function, const char *file, const char *callee)
{
    uint32_t marks = tw_origin_marks(function, file);
    return tw_origin_marks_library(marks, marks | tw_origin_marks(callee, NULL));
}

static void a_static_library_is_known_by_its_names(void **state)
{
    (void)state;
    assert_true(is_library("H5Dwrite", NULL, NULL));
    assert_true(is_library("VecScatterBegin", NULL, "PetscSFSetUp"));
    assert_false(is_library("VecScatterBegin", NULL, "make_column"));
    assert_false(is_library("MatMultOcean", "/home/u/ocean.c", "PetscSFSetUp"));
    assert_true(is_library("pdpotrf", NULL, "Cdgebs2d"));
    assert_false(is_library("pdpotrf", NULL, "PetscSFSetUp"));
}

static void spans_agree_with_a_plain_search(void **state)
{
    enum {
        SPANS = 60,
        ADDRESSES = 1000
    };
    struct tw_spans spans = {0};
    uint64_t starts[SPANS], ends[SPANS];
    unsigned seed = 7;
    (void)state;
    for (size_t i = 0; i < SPANS; i++) {
        starts[i] = rand_r(&seed) % (ADDRESSES / 10) * 10;
        ends[i] = starts[i] + rand_r(&seed) % (i % 10 ? 15 : 150);
        tw_spans_add(&spans, starts[i], ends[i], i);
    }
    tw_spans_sort(&spans);
    for (uint64_t address = 0; address < ADDRESSES; address++) {
        size_t best = SPANS;
        for (size_t i = 0; i < SPANS; i++)
            if (starts[i] <= address && address < ends[i] &&
                (best == SPANS || starts[i] >= starts[best]))
                best = i;
        const struct tw_span *found = tw_spans_find(&spans, address);
        assert_int_equal(found ? found->value : SPANS, best);
    }
    tw_spans_clear(&spans);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symbols_lose_what_compilers_added),
        cmocka_unit_test(cython_functions_have_their_python_names),
        cmocka_unit_test(cxx_names_are_shortened),
        cmocka_unit_test(a_cut_name_is_never_read_past_its_end),
        cmocka_unit_test(paths_are_joined_and_tidied),
        cmocka_unit_test(objects_are_told_apart),
        cmocka_unit_test(wrappers_are_known_in_every_language),
        cmocka_unit_test(a_static_library_is_known_by_its_names),
        cmocka_unit_test(spans_agree_with_a_plain_search),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
