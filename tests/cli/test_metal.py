"""The cumetal and cudametal toolchains, against a stand-in that is as strict as CuMetal 0.5.0."""

import pytest
from driving import EXERCISES, errors
from grading import Class
from programs import vector_add
from translating import CUMETAL, STAND_IN_ENV, install_cumetal, needs_stand_in, translations

pytestmark = needs_stand_in

FILL = """#include <cstdio>
__global__ void fill(int *out) {{ out[blockIdx.x * blockDim.x + threadIdx.x] = 7; }}
int main()
{{
    int *out;
    cudaMalloc(&out, 1000 * sizeof(int));
    {0}
    cudaDeviceSynchronize();
    cudaFree(out);
}}
"""
ADD = vector_add("if (i < n) out[i] = a[i] + b[i];")


@pytest.fixture
def lab(lab):
    return install_cumetal(lab)


def add(lab, body, *options, command="run", **settings):
    lab.write("add.cu", vector_add(body))
    return lab.json(command, "vector-add", "--file", "add.cu", *options, **settings)


def kinds(result):
    return [(finding["kind"], finding["severity"]) for finding in result["findings"]]


def test_an_exercise_is_one_source_and_runs_on_the_apple_gpu(lab):
    result = lab.json(
        "run", "vector-add", "--solution", env={"CUMETAL_ENABLE_LLMC_CPU_EMULATION": 1}, status=0
    )
    assert (result["runner"], result["device"]) == ("metal", "Stand-in M1")
    assert (result["toolchain"], result["toolchain_version"]) == ("cumetal", "CuMetal 0.5.0")
    assert "CUMETAL" not in result["stderr"]
    [command] = translations(lab)
    assert command[:3] == ["-I", str(CUMETAL / "include"), "-D__LAB_METAL__=1"]
    assert lab.json("show", status=0) == result


@pytest.mark.parametrize(
    ("env", "fault", "fix"),
    [
        ({"PATH": "/usr/bin:/bin"}, "CuMetal is not installed", "brew install lulzx/tap/cumetal"),
        ({"STAND_IN_VERSION": "0.1.3"}, "CuMetal 0.1.3, and lab needs 0.5.0", "brew upgrade"),
        ({"STAND_IN_DEVICE": "cpu"}, "ran a kernel on the CPU", "cumetal doctor"),
        ({"STAND_IN_DEVICE": "silent"}, "shows no kernel that ran on the Apple GPU", "cumetal doctor"),
        ({"STAND_IN_FAIL": "CUDA-capable clang++ not found; ..."}, "clang++ not found", "brew install llvm"),
        ({"CUMETAL_ROOT": "/nowhere"}, "'cuda_runtime.h' file not found", "CUMETAL_ROOT"),
    ],
)
def test_a_broken_machine_is_never_the_learners_fault(lab, env, fault, fix):
    said = lab("run", "vector-add", "--solution", "--no-emulator", env=env, status=3).stderr
    assert fault in said
    assert fix in said.partition("next:")[2]


def test_a_right_answer_without_proof_is_inconclusive(lab):
    result = lab.json(
        "run", "vector-add", "--solution", "--no-emulator", env={"STAND_IN_DEVICE": "silent-later"}, status=3
    )
    assert result["verdict"] == "inconclusive"
    assert "shows no kernel that ran on the Apple GPU" in result["message"]


def test_a_typing_mistake_is_a_compile_error_at_the_learners_line(lab):
    [error] = errors(add(lab, "if (i < n) out[i] = a[i] + c[i];", status=1))
    assert (error["kind"], error["file"], error["line"]) == ("compile", "add.cu", 3)


def test_a_function_that_cumetal_lacks_is_unsupported(lab):
    result = add(lab, "if (__syncthreads_or(1) && i < n) out[i] = a[i] + b[i];", status=3)
    assert (result["verdict"], kinds(result)) == ("inconclusive", [("unsupported", "warning")])
    assert (result["findings"][0]["file"], result["findings"][0]["line"]) == ("add.cu", 3)
    assert "__syncthreads_or" in result["findings"][0]["message"]


@pytest.mark.slow
def test_what_the_device_pass_refuses_is_unsupported(lab):
    result = add(lab, "if (i < n) out[i] = (double)a[i] + b[i];", status=3)
    assert kinds(result) == [("unsupported", "warning")]
    assert "fp64" in result["findings"][0]["message"]


@pytest.mark.slow
def test_a_changed_signature_and_a_second_main_are_the_learners(lab):
    for source, cure in [
        (ADD.replace("int n) {\n    add", "long n) {\n    add"), "Keep solve's parameters"),
        (ADD + "int main() {}\n", "remove yours"),
        (ADD.replace("solve", "answer"), "Define solve"),
    ]:
        lab.write("add.cu", source)
        assert cure in errors(lab.json("run", "vector-add", "--file", "add.cu", status=1))[0]["cure"]


def test_a_wrong_answer_has_the_solution_run_too(lab):
    result = add(lab, "if (i < n) out[i] = a[i] - b[i];", status=1)
    assert "the exercise's solution passes on this runner" in result["notes"]
    assert len(translations(lab)) == 2


@pytest.mark.slow
def test_where_the_solution_fails_too_the_translator_is_blamed(lab):
    spoiled = {"STAND_IN_SPOIL": "fused-adds"}
    lab("new", "fused", status=0)
    [folder] = lab.folder.glob("**/*fused/solution")
    right = vector_add("if (i < n) out[i] = fmaf(1, a[i], b[i]);")
    for name in ("exercise.yaml", "reference.c"):
        text = (EXERCISES["vector-add"] / name).read_text().partition("wrong:")[0]
        (folder.parent / name).write_text(text.replace("vector-add", "fused"))
    (folder / "fused.cu").write_text(right)
    lab.write("mine.cu", right)
    result = lab.json("run", "fused", "--file", "mine.cu", "--no-emulator", env=spoiled, status=3)
    assert {case["verdict"] for case in result["cases"]} == {"inconclusive"}
    assert "solution fails on this runner too" in result["findings"][0]["message"]
    timed = lab.json("bench", "fused", "--file", "mine.cu", "--size", "64", env=spoiled, status=3)
    assert kinds(timed) == [("unsupported", "warning")]

    lab.write("mine.cu", right.replace("fmaf(1", "fmaf(2"))
    result = lab.json("run", "fused", "--file", "mine.cu", env=spoiled, status=1)
    assert any("also fails on the emulator" in note for note in result["notes"])


@pytest.mark.slow
def test_a_mistranslation_of_the_learners_own_code_is_told_by_the_emulator(lab):
    body = "if (i < n) out[i] = fmaf(1, a[i], b[i]);"
    result = add(lab, body, env={"STAND_IN_SPOIL": "fused-adds"}, status=3)
    assert kinds(result) == [("unsupported", "warning")]
    assert "the emulator finds no fault" in result["findings"][0]["message"]
    assert add(lab, body, status=0)["findings"] == []


@pytest.mark.slow
def test_a_student_whom_the_translator_fails_is_held_and_loses_no_marks(lab):
    room = Class(lab, exercise="vector-add", rubric="points: {public: 1}")
    answers = {
        "right": "a[i] + b[i]",
        "wrong": "a[i] - b[i]",
        "untranslated": "(double)a[i] + b[i]",
        "mistranslated": "fmaf(1, a[i], b[i])",
    }
    for student, answer in answers.items():
        room.hand_in(student, vector_add(f"if (i < n) out[i] = {answer};"))
    room.grade("--on", "metal", "--no-sandbox", env={"STAND_IN_SPOIL": "fused-adds"})
    assert room.scores() == {"right": 1, "wrong": 0, "untranslated": None, "mistranslated": None}


def test_shader_validation_becomes_a_finding(lab):
    lab.write("fill.cu", FILL.format("fill<<<4, 256>>>(out); fill<<<4, 256>>>(out);"))
    result = lab.json("check", "fill.cu", status=1)
    [error] = errors(result)
    assert (error["kind"], error["tool"], error["kernel"]) == ("out-of-bounds", "metal", "fill")
    assert error["message"] == "fill writes global memory out of bounds, at byte 4000 of 4000"
    assert result["stderr"] == ""


@pytest.mark.slow
def test_a_clean_check_says_what_it_did_not_check(lab):
    lab.write("fill.cu", FILL.format("fill<<<4, 250>>>(out);"))
    assert any("races" in note for note in lab.json("check", "fill.cu", status=0)["notes"])
    unproven = lab.json("check", "fill.cu", env={"STAND_IN_DEVICE": "unvalidated"}, status=3)
    assert "validation was on" in unproven["message"]


def test_a_failed_launch_is_seen_though_cumetal_forgets_it(lab):
    lab.write("fill.cu", FILL.format("fill<<<1, 2000>>>(out);"))
    [error] = errors(lab.json("run", "fill.cu", status=1))
    assert error["kind"] == "api-error"
    assert error["message"] == "a launch with grid=(1,1,1) block=(2000,1,1) failed: invalid launch dims/func"


@pytest.mark.slow
def test_more_shared_memory_than_an_apple_gpu_has_is_not_the_learners_mistake(lab):
    body = "__shared__ float big[9000]; big[threadIdx.x] = 0; if (i < n) out[i] = a[i] + b[i];"
    refusal, *_, excuse = add(lab, body, status=3)["findings"]
    assert "32 KB of shared memory" in refusal["cure"]
    assert excuse["kind"] == "unsupported"


def test_a_programs_own_stderr_is_kept_apart_from_a_flood_of_records(lab):
    launches = 'fputs("working", stderr); for (int i = 0; i < 20000; i++) fill<<<1, 1>>>(out);'
    lab.write("fill.cu", FILL.format(launches + 'fputs("... done\\n", stderr);'))
    assert lab.json("run", "fill.cu", status=0)["stderr"] == "working... done\n"


@pytest.mark.slow
def test_a_crash_and_a_status_come_through(lab):
    lab.write("fill.cu", FILL.format("fill<<<1, 1>>>(out); __builtin_trap();"))
    assert [error["kind"] for error in errors(lab.json("run", "fill.cu", status=1))] == ["crash"]
    lab.write("fill.cu", FILL.format("fill<<<1, 1>>>(out); return 5;"))
    assert "status 5" in lab.json("run", "fill.cu", status=1)["message"]


def test_there_is_no_profile(lab):
    assert "--on cpu" in lab("profile", "vector-add", "--solution", status=2).stderr


def test_cudametal_gets_one_source_and_is_marked_unproven(lab):
    lab.write("lab.yaml", "runners:\n  other: {toolchain: cudametal, command: ../brew/bin/cudametalcc}\n")
    env = {"STAND_IN_DEVICE": "silent"}
    result = lab.json("run", "vector-add", "--solution", "--no-emulator", "--on", "other", env=env, status=0)
    assert result["device"].endswith("(unproven)")
    assert any("unproven" in note for note in result["notes"])
    assert [len(command) for command in translations(lab)] == [3]


@pytest.mark.slow
def test_a_mac_over_ssh(remote):
    remote.configure(toolchain="cumetal", cuda=str(CUMETAL), env=STAND_IN_ENV)
    assert remote.json("run", "vector-add", "--solution", status=0)["device"] == "Stand-in M1"
    remote.write("fill.cu", FILL.format("fill<<<4, 256>>>(out);"))
    assert errors(remote.json("check", "fill.cu", status=1))[0]["tool"] == "metal"


@pytest.mark.slow
def test_a_benchmark_is_timed_by_the_hosts_clock(lab):
    lab.write("add.cu", "#include <unistd.h>\n" + ADD.replace("    add<<<", "    usleep(20000); add<<<"))
    result = lab.json("bench", "vector-add", "--file", "add.cu", "--size", "4096", status=0)
    own, solution = result["timings"]
    assert (own["role"], own["clock"], solution["role"]) == ("target", "call", "solution")
    assert own["least_ms"] >= 20  # the stand-in's events say 0.001
    assert result["device"] == "Stand-in M1"


@pytest.mark.slow
def test_a_benchmark_is_refused_where_a_needed_feature_is_broken(lab):
    said = lab("bench", "reduce-sum", "--solution", env={"STAND_IN_SPOIL": "float-atomics"}, status=3).stderr
    assert "the probe 'float-atomics' failed" in said


@pytest.mark.slow
def test_a_wrong_answer_on_the_emulator_counts_though_the_device_is_right(lab):
    marked = {"STAND_IN_SPOIL": "nothing"}  # defines a macro that the emulator lacks
    slip = "\n#ifndef SPOIL_NOTHING\nif (i == 4098 && n == 4099) out[i]++;\n#endif\n"
    result = add(lab, f"if (i < n) out[i] = a[i] + b[i];{slip}", env=marked, status=1)
    (failed,) = [case for case in result["cases"] if case["verdict"] != "pass"]
    assert (failed["name"], result["findings"]) == ("n=4099", [])
    assert failed["message"].startswith("on the emulator: out[4098]")
    assert any("order of threads" in note for note in result["notes"])


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["for (;;) pause();", 'for (;;) puts("more");'])
def test_a_fault_still_counts_if_the_emulator_beside_then_meets_a_limit(lab, ending):
    marked = {"STAND_IN_SPOIL": "nothing"}  # defines a macro that the emulator lacks

    def run(body, status):
        stop = f"\n#ifndef SPOIL_NOTHING\nif (n == 4099) {ending}\n#endif\nadd<<<"
        source = vector_add(f"if (i < n) {{ out[i] = a[i] + b[i]; {body} }}").replace("add<<<", stop)
        lab.write("add.cu", f"#include <cstdio>\n#include <unistd.h>\n__device__ float last;\n{source}")
        result = lab.json(
            "run", "vector-add", "--file", "add.cu", "--time-limit", "5s", env=marked, status=status
        )
        assert any("it met a limit there" in note for note in result["notes"])
        return kinds(result)

    assert run("last = a[i];", status=1) == [("race", "error")]
    assert run("", status=0) == []
