"""Programs of several sources, joined into the one unit that CuMetal takes: by `lab run`, and by nvcc."""

import pytest
from driving import errors
from shimmed import Shell
from translating import install_cumetal, needs_stand_in, translations

pytestmark = needs_stand_in

# Each source has its own SCALE, LIMIT, helper and kernel, and the C is not C++.
PROJECT = {
    "main.cu": """#include "lib/table.h"
#include <cstdio>
#define SCALE 2
constexpr int LIMIT = 10;
static int helper() { return SCALE * LIMIT; }
static __global__ void kernel(int *out) { *out = LIMIT; }
int other();
int main()
{
    int *out, value = 0;
    cudaMalloc(&out, sizeof value);
    kernel<<<1, 1>>>(out);
    cudaMemcpy(&value, out, sizeof value, cudaMemcpyDeviceToHost);
    cudaFree(out);
    printf("%d %d %d %d %s:%d\\n", value, helper(), other(), table_sum(3), __FILE__, __LINE__);
}
""",
    "other.cu": """#ifndef SCALE
#define SCALE 3
#endif
const int LIMIT = 100;
namespace {
struct box { int LIMIT_; };
int helper() { return SCALE * box{LIMIT}.LIMIT_; }
__global__ void kernel(int *) {}
}
int other() { kernel<<<1, 1>>>(nullptr); return helper(); }
""",
    "lib/table.h": '#pragma once\n#ifdef __cplusplus\nextern "C"\n#endif\nint table_sum(int count);\n',
    "lib/table.c": """#include "table.h"
#include <stdlib.h>
enum { LIMIT = 1000 };
static int helper(const void *context) { const int *value = context; return *value; }
int table_sum(int count)
{
    int *restrict new = malloc(count * sizeof *new), total = 0;
    for (register int i = 0; i < count; i++)
        new[i] = LIMIT, total += helper(&new[i]);
    free(new);
    return total;
}
""",
}
SOURCES = ("main.cu", "other.cu", "lib/table.c")
PRINTED = "10 20 300 3000 main.cu:15\n"


@pytest.fixture
def lab(lab):
    for name, text in PROJECT.items():
        lab.write(name, text)
    return install_cumetal(lab)


def test_sources_keep_their_own_names_macros_and_lines(lab):
    assert lab.json("run", *SOURCES, status=0)["stdout"] == PRINTED
    assert len(translations(lab)) == 1


@pytest.mark.slow
@pytest.mark.parametrize(("file", "line"), [("lib/table.c", 13), ("lib/table.h", 6)])
def test_an_error_is_at_the_users_own_file_and_line(lab, file, line):
    lab.write(file, PROJECT[file] + "int broken = nonesuch;\n")
    error = errors(lab.json("run", *SOURCES, status=1))[0]
    assert (error["kind"], error["file"], error["line"]) == ("compile", file, line)


@pytest.mark.slow
def test_valid_sources_that_cannot_share_a_unit_are_unsupported(lab):
    lab.write("unguarded.h", "struct cell { int value; };\n")
    for name in ("main.cu", "other.cu"):
        lab.write(name, PROJECT[name] + '#include "unguarded.h"\n')
    [finding] = lab.json("run", *SOURCES, status=3)["findings"]
    assert (finding["kind"], finding["file"], finding["line"]) == ("unsupported", "unguarded.h", 1)


@pytest.mark.slow
def test_a_program_without_a_kernel_builds(lab):
    lab.write("plain.cu", '#include <cstdio>\nint main() { puts("hello"); }\n')
    result = lab.json("run", "plain.cu", status=0)
    assert (result["stdout"], "the program launched no kernel" in result["notes"]) == ("hello\n", True)


def test_a_makefile_builds_objects_and_a_library_through_the_shim(lab):
    sh = Shell(lab)
    lab.write(
        "Makefile",
        "app: main.o other.o libtable.a\n\tnvcc -arch=sm_61 main.o other.o -L. -ltable -lcudart -o $@\n"
        "other.o: FLAGS = -DSCALE=4\n"
        "%.o: %.cu\n\tnvcc -O3 -g -std=c++17 -Xcompiler -Wall -MMD $(FLAGS) -c $< -o $@\n"
        "libtable.a: lib/table.c\n\tcd lib && nvcc -c table.c\n\tar rc $@ lib/table.o\n",
    )
    assert sh("make -s && ./app").stdout == PRINTED.replace(" 300 ", " 400 ")
    assert "lib/table.h" in (lab.folder / "main.d").read_text()
    assert "made for a Metal runner" in sh("LAB_RUNNER=cpu nvcc main.o other.o", status=2).stderr


@pytest.mark.slow
def test_c_that_another_compiler_built_is_taken_from_its_source(lab):
    sh = Shell(lab)
    built = sh("cc -c lib/table.c -o lib/table.o && nvcc main.cu other.cu lib/table.o -o app && ./app")
    assert (built.stdout, "lib/table.c is built in its place" in built.stderr) == (PRINTED, True)
    refused = sh("mv lib/table.o stray.o && nvcc main.cu other.cu stray.o", status=3)
    assert "make CC=nvcc" in refused.stderr


@pytest.mark.slow
def test_the_shim_tells_mistakes_from_refusals(lab):
    sh = Shell(lab)
    assert "release 12" in sh("nvcc --version").stdout
    assert "no PTX" in sh("nvcc -ptx main.cu", status=2).stderr
    lab.write("bad.cu", "int main() { return nonesuch; }\n")
    assert "bad.cu:1:" in sh("nvcc -c bad.cu", status=1).stderr
    assert not (lab.folder / "bad.o").exists()
    lab.write("vote.cu", "__global__ void k() { __syncthreads_and(1); }\nint main() { k<<<1, 1>>>(); }\n")
    assert "cannot build this valid CUDA" in sh("nvcc vote.cu", status=3).stderr
    assert sh.last_run["verdict"] == "inconclusive"
    assert [finding["kind"] for finding in sh.last_run["findings"]] == ["unsupported"]
    assert sh("gpu run 'nvcc main.cu other.cu lib/table.c -o app && ./app'").stdout == PRINTED


@pytest.mark.slow
def test_sources_saved_on_windows_with_flags_of_both_kinds(lab):
    for name, text in PROJECT.items():
        lab.write(name, "\ufeff" + text.replace("\n", "\r\n").rstrip())
    lab.write("lab.yaml", "runners:\n  metal: {flags: [--fp64=ieee64, -O3, -DSCALE=4]}\n")
    assert lab.json("run", *SOURCES, status=0)["stdout"] == PRINTED.replace(" 300 ", " 400 ")
    [command] = translations(lab)
    assert "--fp64=ieee64" in command
