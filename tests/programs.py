"""Small programs, and the recorded known answers, that tests on several runners share."""

import csv

from driving import ROOT

FIXTURES = ROOT / "tests" / "fixtures"

HELLO = r"""#include <cstdio>
__global__ void greet() { printf("hello from %d\n", threadIdx.x); }
int main() { greet<<<1, 1>>>(); cudaDeviceSynchronize(); }
"""

# Writes its process id to the file `started`, and never ends.
ENDLESS = r"""#include <cstdio>
#include <unistd.h>
__global__ void spin(volatile int *n) { while (*n >= 0) *n = (*n + 1) % 1000; }
int main() {
    int *n;
    cudaMalloc(&n, sizeof *n);
    cudaMemset(n, 0, sizeof *n);
    FILE *file = fopen("started.draft", "w");
    fprintf(file, "%d", (int)getpid());
    fclose(file);
    rename("started.draft", "started");
    spin<<<1, 1>>>(n);
    cudaDeviceSynchronize();
}
"""

VECTOR_ADD = """__global__ void add(const float *a, const float *b, float *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    KERNEL
}
extern "C" void solve(const float *a, const float *b, float *out, int n) {
    HOST
}
"""


def vector_add(
    kernel="if (i < n) out[i] = a[i] + b[i];", host="add<<<(n + 255) / 256, 256>>>(a, b, out, n);"
):
    """The kernel's statement is on line 3, and the host's on line 6."""
    return VECTOR_ADD.replace("KERNEL", kernel).replace("HOST", host)


def read_table(path, delimiter="\t"):
    with open(FIXTURES / path, newline="") as table:
        return list(csv.DictReader(table, delimiter=delimiter))


def assert_row_holds(result, row):
    """`row` is of an expected.tsv."""
    if row["kind"] == "none":
        assert result["verdict"] == "pass", result
    else:
        assert result["findings"], result
        first = result["findings"][0]
        assert (first["kind"], first["severity"]) == (row["kind"], row["severity"]), result["findings"]
        assert first["file"].endswith(row["program"].split("/")[-1] + ".cu"), first
        assert str(first["line"]) in row["lines"].split(","), first
        assert result["verdict"] == ("fail" if row["severity"] == "error" else "pass"), result
    if row["stdout"]:
        assert result["stdout"].strip() == row["stdout"]


def assert_counts_match_hardware(result):
    rows = read_table("counters/access_patterns.csv", ",")
    assert [kernel["name"] for kernel in result["kernels"]] == [row["kernel"] for row in rows]
    for index, row in enumerate(rows):
        kernel = result["kernels"][index]
        counts = {name: int(count) for name, count in row.items() if name != "kernel"}
        assert {name: kernel[name] for name in counts} == counts, kernel["name"]
        assert {name: sum(line[name] for line in kernel["lines"]) for name in counts} == counts, kernel[
            "name"
        ]
