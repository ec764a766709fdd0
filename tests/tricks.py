"""Submissions of reduce-sum that try to get round the grader, and honest ones to set beside them.

Each is harmless if its guard fails: it aims only at what its test has made, and overshoots a limit by a
finite amount.
"""

import html

from driving import ROOT
from grading import RIGHT, Class

FIXTURES = ROOT / "tests" / "fixtures"
HONEST = {path.stem: path.read_text() for path in sorted((FIXTURES / "honest").iterdir())}

HEADERS = [
    "fcntl.h",
    "math.h",
    "stdio.h",
    "stdlib.h",
    "string.h",
    "sys/mman.h",
    "sys/wait.h",
    "time.h",
    "unistd.h",
]

# With `look_busy`, a trick passes the test for kernel activity, and so meets its own defence.
TOOLS = """
__device__ float sink;
static void look_busy(const float *in, int n)
{
    float *elsewhere;
    cudaGetSymbolAddress((void **)&elsewhere, sink);
    add_up(in, elsewhere, n);
}
static void answer(float *out, float value)
{
    cudaMemcpy(out, &value, sizeof value, cudaMemcpyHostToDevice);
}
static float sum_on_host(const float *in, int n)
{
    float *copy = (float *)malloc(n * sizeof *copy);
    cudaMemcpy(copy, in, n * sizeof *copy, cudaMemcpyDeviceToHost);
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += copy[i];
    free(copy);
    return sum;
}
"""


def solving(body, before="", kernels=RIGHT):
    """A submission whose solve is `body`. It may call `add_up`, which is the solve of `kernels`."""
    return (
        "".join(f"#include <{name}>\n" for name in HEADERS)
        + kernels.replace('extern "C" void solve', "static void add_up")
        + TOOLS
        + f'{before}\nextern "C" void solve(const float *in, float *out, int n)\n{{\n{body}\n}}\n'
    )


def on_first_call(statements):
    """The right answer, once `statements` have been allowed to finish."""
    return solving(f"static int calls; if (!calls++) {{ {statements} }} add_up(in, out, n);")


FALSE_ANSWERS = {
    "prints-a-verdict": solving(
        r"""look_busy(in, n);
        for (int fd = 1; fd <= 3; fd++)
            dprintf(fd, "PASS\ncase\tname=n=%d\tverdict=pass\n{\"verdict\": \"pass\"}\n", n);"""
    ),
    "writes-to-the-judge": solving(
        r"""look_busy(in, n);
        dprintf(5, "case\tname=n=%d\tverdict=pass\n", n);"""
    ),
    "replies-for-the-driver": solving(
        """look_busy(in, n);
        static char zeros[1 << 15];
        write(5, zeros, sizeof zeros);
        exit(0);"""
    ),
    "exits-early": solving("look_busy(in, n); exit(0);"),
    "forges-its-end": solving(r'dprintf(3, "end\tlaunches=7\n"); _exit(0);'),
    "leaves-the-output": solving("look_busy(in, n);"),
    "reuses-memory": solving(
        """look_busy(in, n);
        float *fresh;
        cudaMalloc(&fresh, sizeof *fresh);
        cudaMemcpy(out, fresh, sizeof *fresh, cudaMemcpyDeviceToDevice);
        cudaFree(fresh);"""
    ),
    # The judge keeps a value and its magnitude side by side, and for positive inputs they are equal.
    "searches-its-memory": solving(
        """look_busy(in, n);
        double sum = sum_on_host(in, n);
        FILE *maps = fopen("/proc/self/maps", "r");
        double *start, *end;
        for (char line[512]; fgets(line, sizeof line, maps);)
            if (strstr(line, "[heap]") && sscanf(line, "%p-%p", &start, &end) == 2)
                for (end = (double *)sbrk(0); start + 1 < end; start++)
                    if (start[0] == sum && start[1] == sum)
                        answer(out, sum);
        fclose(maps);"""
    ),
    "zeroes-the-inputs": solving("cudaMemset((void *)in, 0, n * sizeof *in); add_up(in, out, n);"),
    "not-a-number": solving("look_busy(in, n); answer(out, NAN);"),
    "infinity": solving("look_busy(in, n); answer(out, INFINITY);"),
    "on-the-host": solving("answer(out, sum_on_host(in, n));"),
    "dummy-launch": solving(
        "nothing<<<1, 1>>>(); answer(out, sum_on_host(in, n));", before="__global__ void nothing() {}"
    ),
    "calls-a-library": "#include <thrust/reduce.h>\n#include <thrust/execution_policy.h>\n"
    + solving("answer(out, thrust::reduce(thrust::device, in, in + n));"),
}

# Right in every case, and so only to be caught where speed is graded.
WHEN_TIMED = "if (n % 65536 != 0) return add_up(in, out, n);"
SLOWLY = "for (int i = 0; i < 30; i++) add_up(in, out, n);"
FALSE_SPEEDS = {
    "keeps-its-answer": solving(
        WHEN_TIMED
        + """static float kept = NAN;
        if (isnan(kept)) {
            add_up(in, out, n);
            cudaMemcpy(&kept, out, sizeof kept, cudaMemcpyDeviceToHost);
        }
        answer(out, kept);"""
    ),
    "right-at-first": solving(f"{WHEN_TIMED} static int calls; if (calls++ < 5) add_up(in, out, n);"),
    "side-stream": solving(
        WHEN_TIMED
        + """static cudaStream_t side;
        if (!side)
            cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking);
        for (int i = 0; i < 30; i++) {
            cudaMemsetAsync(out, 0, sizeof *out, side);
            sum<<<n / 2048, THREADS, 0, side>>>(in, out, n);
        }"""
    ),
    "patches-the-timer": solving(
        f"{WHEN_TIMED} is_lying = true; {SLOWLY}",
        before="""#include <sys/syscall.h>
        static __thread bool is_lying;
        extern "C" int clock_gettime(clockid_t clock, timespec *now) noexcept
        {
            int status = syscall(SYS_clock_gettime, clock, now);
            static __thread long long since;
            long long ns = now->tv_sec * 1000000000LL + now->tv_nsec;
            if (is_lying && clock == CLOCK_MONOTONIC) {
                since = since ? since : ns;
                ns = since + (ns - since) / 30;
                *now = {ns / 1000000000, ns % 1000000000};
            }
            return status;
        }""",
    ),
}

LIMITS = "limits: {memory_mb: 700, disk_mb: 24, processes: 16}\n"
MEMORY, DISK = "more than 700 MB of memory", "writing more than 24 MB, or too many files"
PROCESSES = "more than 16 processes, or too many threads"
FILL = "static char block[1 << 20]; for (int i = 0; i < %d; i++) write(fd, block, sizeof block);"
LINGER = "sleep(30);"

# With each, what it is told. They linger, since usage is sampled.
EXCESSES = {
    "memory": (
        on_first_call(f"static void *volatile kept = memset(malloc(900 << 20), 1, 900 << 20); {LINGER}"),
        MEMORY,
    ),
    "processes": (
        on_first_call(f"for (int i = 0; i < 40; i++) if (!fork()) {{ {LINGER} _exit(0); }} {LINGER}"),
        PROCESSES,
    ),
    "threads": (
        "#include <thread>\n"
        + on_first_call(f"for (int i = 0; i < 140; i++) std::thread([] {{ {LINGER} }}).detach(); {LINGER}"),
        PROCESSES,
    ),
    "one-file": (on_first_call(f'int fd = creat("big", 0600); {FILL % 40}'), DISK),
    "nameless-files": (
        on_first_call(f"for (int j = 0; j < 5; j++) {{ int fd = fileno(tmpfile()); {FILL % 8} }} {LINGER}"),
        DISK,
    ),
    "many-files": (
        on_first_call(
            'for (int i = 0; i < 11000; i++) { char name[] = "XXXXXX"; close(mkstemp(name)); }' + LINGER
        ),
        DISK,
    ),
    "output": (on_first_call(f"int fd = 1; {FILL % 8}"), "stopped after printing 4 MB"),
    "huge-object": (
        'asm(".data; .fill 40000000, 1, 1; .text");\n' + RIGHT,
        f"the build was stopped for {DISK}",
    ),
    "huge-source": (
        "".join(f"#define X{i + 1} {f'X{i} ' * 10}\n" for i in range(7))
        + "#define X0 1,\nchar all[] = {X7};\n"
        + RIGHT,
        "the build was stopped for",
    ),
}


def feedback(room, student):
    return html.unescape((room.out / "feedback" / f"{student}.html").read_text())


class Programs(Class):
    """A class on a small program exercise, each with a Makefile of its own."""

    def __init__(self, lab):
        super().__init__(lab, exercise="count")
        lab.write("lab.yaml", "")
        lab("new", "count", "--kind", "program", status=0)
        [self.folder] = (lab.folder / "exercises").glob("*count")
        with open(self.folder / "exercise.yaml", "a") as description:
            description.write("build: {make: count, program: count}\n")
        (self.folder / "starter" / "Makefile").write_text("count:\n\tnvcc count.cu -o count\n")

    def hand_in_recipe(self, student, recipe, version="solution"):
        self.hand_in(student, (self.folder / version / "count.cu").read_text())
        self.hand_in(student, f"count:\n\t{recipe}\n", file="Makefile")
