"""`lab shims`, and the shims with the emulator, on this machine and over SSH."""

import os
import re
import shutil
import signal
import subprocess
import sys

import pytest
from driving import BUILD, errors
from programs import FIXTURES, HELLO
from shimmed import GLIDER_TOLL, TOOLS, Shell, is_stand_in, write_script

slow = pytest.mark.slow
PAST_END = (FIXTURES / "sanitizer" / "global_write_past_end.cu").read_text()
TRACKING_MAKEFILE = """\
OBJECTS = $(patsubst %.c,build/%.o,$(wildcard *.c))
app: $(OBJECTS)
\tnvcc $^ -o $@
build/%.o: %.c build/%.d
\tnvcc -MMD -MP -c $< -o $@
$(OBJECTS:.o=.d):
include $(wildcard build/*.d)
"""
MACH_O = b"\xcf\xfa\xed\xfe\x0c\x00\x00\x01" + bytes(56)


@pytest.fixture
def here(lab):
    return Shell(lab)


@pytest.fixture
def there(remote):
    return Shell(remote)


@pytest.fixture(params=["there", pytest.param("here", marks=slow)])
def sh(request):
    return request.getfixturevalue(request.param)


def place_of(finding):
    return finding["kind"], finding["file"], finding["line"]


# ---- Writing them ----


def test_it_prints_the_runner_and_a_path_line_that_works(lab):
    printed = lab("shims", "it's a $dir", env={"SHELL": "/bin/sh"}, status=0).stdout
    assert sorted(os.listdir(lab.folder / "it's a $dir")) == sorted(TOOLS)
    assert "runner: cpu" in printed and "LAB_RUNNER" in printed
    line = f"{printed.splitlines()[-1]}; nvcc --version"
    assert "emulator" in subprocess.check_output(["sh", "-c", line], env=lab.env, text=True)
    assert lab.json("shims", "bin", env={"SHELL": "/bin/fish"})["path_line"].startswith("set -gx PATH /")


@pytest.mark.parametrize("kind", ["file", "link", "folder"])
def test_it_overwrites_only_its_own_files(lab, kind):
    lab("shims", "bin", status=0)
    lab("shims", "bin", status=0)
    for tool in ("nvcc", "ncu"):
        (lab.folder / "bin" / tool).unlink()
    theirs = lab.folder / "bin" / "ncu"
    {
        "file": lambda: theirs.write_text("mine"),
        "link": lambda: theirs.symlink_to("absent"),
        "folder": theirs.mkdir,
    }[kind]()
    before = theirs.lstat()
    assert "holds ncu, which lab did not write" in lab("shims", "bin", status=2).stderr
    after = theirs.lstat()  # reading it may move its access time
    assert (after[:7], after.st_mtime_ns, after.st_ctime_ns) == (
        before[:7],
        before.st_mtime_ns,
        before.st_ctime_ns,
    )
    assert not (lab.folder / "bin" / "nvcc").exists()


@pytest.mark.parametrize(
    ("words", "says"),
    [
        ("shims", "needs a folder"),
        ("shims a:b", "colon"),
        ("shims bin --on cup", "'cpu'"),
        ("shim gcc", "no shim"),
    ],
)
def test_bad_usage(lab, words, says):
    assert says in lab(*words.split(), status=2).stderr
    assert os.listdir(lab.folder) == []


def test_the_runner_is_chosen_at_each_call_unless_on_named_it(lab):
    lab.write("lab.yaml", "default: one\nrunners: {one: {toolchain: cpu}, two: {toolchain: cpu}}\n")
    line = "gpu run printenv LAB_INSIDE"
    sh = Shell(lab)
    assert [sh(line, env={"LAB_RUNNER": name}).stdout for name in (None, "two")] == ["one\n", "two\n"]
    assert Shell(lab, "--on", "two")(line, env={"LAB_RUNNER": "one"}).stdout == "two\n"


# ---- lab never takes a shim for a toolkit ----


@pytest.fixture
def no_toolkit(here, tmp_path):
    """A PATH with the system's programs, but none of NVIDIA's."""
    folder = tmp_path / "system"
    folder.mkdir()
    for name in ("cc", "c++", "as", "ld", "sh", "printenv"):
        (folder / name).symlink_to(shutil.which(name))
    here.lab.env["PATH"] = f"{here.shims}:{folder}"
    return here


@pytest.mark.skipif(os.path.exists("/dev/nvidiactl"), reason="this machine has a GPU")
def test_a_shim_is_no_sign_of_a_gpu(no_toolkit):
    done = no_toolkit.lab("shims", "bin", env={"LAB_RUNNER": None}, status=0)
    assert "runner: cpu" in done.stdout and done.stderr == ""


def test_a_folder_of_shims_is_no_toolkit(no_toolkit):
    lab = no_toolkit.lab
    lab("shims", "cuda/bin", status=0)
    lab.write("lab.yaml", f"runners: {{gpu: {{cuda: {lab.folder}/cuda}}}}\n")
    lab.write("hello.cu", HELLO)
    assert "there is no" in lab("run", "hello.cu", "--on", "gpu", status=2).stderr
    assert "there is no" in no_toolkit("LAB_RUNNER=gpu nvcc hello.cu", status=2).stderr
    assert lab.json("history") == []


@slow
def test_an_exercises_makefile_does_not_reach_the_shims(here):
    here.lab("run", "game-of-invasions", "--solution", status=0)
    assert [run["command"] for run in here.lab.json("history")] == ["run"]


def test_inside_lab_a_shim_runs_the_real_tool_or_says_that_there_is_none(no_toolkit, tmp_path):
    sh = no_toolkit
    assert "only lab's shim" in sh(f"gpu run {sh.shims}/nvidia-smi", status=127).stderr
    assert sh("gpu run 'gpu run \"echo a && echo b\" && true'").stdout == "a\nb\n"
    real = write_script(tmp_path / "system" / "nvidia-smi", 'echo real "$@"')
    assert sh(f"gpu run {sh.shims}/nvidia-smi 'a b'").stdout == "real a b\n"
    write_script(real, f"exec {sh.shims}/nvidia-smi")
    assert "a wrapper that calls it" in sh("nvidia-smi", status=127).stderr


# ---- nvcc ----


def test_an_unmodified_makefile(sh):
    sh.lay_out_invasions()
    sh("make -j")
    built = [*sh.folder.glob("*.o"), sh.folder / "goi_cuda"]
    assert len(built) == 6
    assert {is_stand_in(path) for path in built} == {sh.lab.env["LAB_RUNNER"] == "box"}
    sh("./goi_cuda samples/glider.in toll 1 1 1 32 1 1")
    assert (sh.folder / "toll").read_text() == GLIDER_TOLL
    sh("make -q goi_cuda")
    assert sh("touch input.c && make").stdout.count("nvcc") == 2
    sh("make -q goi_cuda && make clean")
    assert not {"goi_cuda", "main.o"} & set(sh("gpu run ls").stdout.split())
    assert [run["target"] for run in sh.lab.json("history")] == ["gpu"] + ["nvcc"] * 8


def test_queries_need_no_project(there):
    env = {"HOME": there.folder}
    assert "release 12.4" in there("nvcc --version", env=env).stdout
    assert there("nvcc --list-gpu-code", env=env).stdout.startswith("sm_")
    assert "no input files" in there("nvcc", env=env, status=2).stderr
    assert "home folder" in there("gpu run true", env=env, status=2).stderr


def test_errors_have_local_paths_and_are_recorded(sh):
    source = sh.lab.write("src/bad.cu", "\nint main() { return nope; }\n")
    assert re.search(rf"^{source}:2:.*nope", sh(f"nvcc {source}", status=1).stderr, re.M)
    assert not (sh.folder / "a.out").exists()
    run = sh.last_run
    assert (run["verdict"], run["args"], place_of(errors(run)[0])) == (
        "fail",
        [str(source)],
        ("compile", "src/bad.cu", 2),
    )


@slow
def test_default_names_and_run(sh, tmp_path):
    sh.lab.write("src/hello.cu", HELLO)
    sh("nvcc -c src/hello.cu && nvcc hello.o")
    assert sh(f"{sh.folder}/a.out", cwd=tmp_path, env={"LAB_RUNNER": "gpu"}).stdout == "hello from 0\n"
    (tmp_path / "other").mkdir()
    assert "0 errors" in sh(f"compute-sanitizer {sh.folder}/a.out", cwd=tmp_path / "other").stdout
    assert sh("nvcc -run src/hello.cu -o 'my app'").stdout == "hello from 0\n"


@slow
def test_headers_that_are_ignored_or_outside_the_project_are_sent(there, tmp_path):
    there.lab.write(".gitignore", "build/\n")
    there.lab.write("build/made.h", '#include "../../beside.h"\n#include <near.h>\n#include <far.h>\n')
    for name, value in (("beside", 1), ("near/near", 2), ("far/far", 4)):
        there.lab.write(f"../{name}.h", f"enum {{ {name.split('/')[0].upper()} = {value} }};\n")
    there.lab.write("main.cu", '#include "made.h"\nint main() { return BESIDE + NEAR + FAR; }\n')
    there(f"nvcc -Ibuild -I ../near -I{tmp_path}/far main.cu -o build/app")
    there("build/app", status=7)


@slow
@pytest.mark.parametrize("flags", ["-MD -c", "-M -o main.d", "-M > main.d", "-c -MD -MP -MF main.d"])
def test_dependencies_name_only_files_that_are_here(there, flags):
    far = there.lab.sshd.home / "far"
    there.lab.write(far / "far.h", "")
    there.lab.write("a b.h", "")
    there.lab.write("main.c", '#include "a b.h"\n#include <far.h>\n')
    there.lab.configure(env=f"{{C_INCLUDE_PATH: {far}}}")
    # Both ends share a disk here, so the header is hidden as the compiler ends.
    write_script(
        far.parent / "c++", f'c++ "$@" || exit\ncase "$*" in *-MF*main.d*|*inspected*) rm {far}/far.h;; esac'
    )
    there.lab.configure(host_compiler=far.parent / "c++")
    there(f"nvcc {there.folder}/main.c {flags}")
    assert not (far / "far.h").exists()
    assert "projects" not in (there.folder / "main.d").read_text()
    there.lab.write("Makefile", "main.o:\n\ttouch $@\ninclude main.d\n")
    there("make && make -q")
    there("make -q -W 'a b.h' -W \"$PWD/a b.h\"", status=1)


@slow
def test_a_makefile_that_tracks_headers_comes_to_rest(sh):
    sh.lab.write(".gitignore", "build/\n")
    sh.lab.write("value.h", "#define VALUE 1\n")
    for name in "abcdefg":
        sh.lab.write(f"{name}.c", f'#include "value.h"\nint {name}(void) {{ return VALUE; }}\n')
    sh.lab.write("main.c", "int a(void), g(void);\nint main(void) { return a() + g(); }\n")
    sh.lab.write("Makefile", TRACKING_MAKEFILE)
    for value in (1, 2, 3):
        sh.lab.write("value.h", f"#define VALUE {value}\n")
        said = sh("mkdir -p build && make -j").stderr
        assert said == "" or (value == 1 and re.fullmatch(r"lab: sending 11 files .*\n", said))
        sh("make -q")
        sh("./app", status=2 * value)


@slow
@pytest.mark.skipif(sys.platform != "linux", reason="it needs LD_PRELOAD")
@pytest.mark.parametrize("ignored", ["build/", "*.o"])
def test_a_parallel_job_may_sync_while_a_rule_file_is_rewritten(there, ignored):
    lab = there.lab
    seen = lab.runtime / "seen"
    beside = write_script(lab.runtime / "beside", f"gpu run sh -c 'cd b*; ls -A' >>{seen} 2>&1")
    lab.write(".gitignore", f"{ignored}\n")
    lab.write("hello.cu", HELLO)
    there("git init -q && mkdir build")
    lab.preload("beside_rename.c")
    there("nvcc -MD -c hello.cu -o build/hello.o", env={"BESIDE": beside})
    assert seen.read_text() == "hello.d\nhello.o\n" * 2


@slow
def test_nvcc_may_stand_for_cxx(sh):
    sh.lab.write("hello.cu", HELLO)
    sh.lab.write("Makefile", "app: hello.cu\n\t$(CXX) $< -o $@\n")
    assert sh("make -s CXX=nvcc && ./app").stdout == "hello from 0\n"


@slow
def test_an_output_outside_the_project_is_said_to_stay_there(there):
    there.lab.write("hello.cu", HELLO)
    assert "../app stays on box" in there("nvcc hello.cu -o ../app").stderr
    assert there("nvcc -c hello.cu -o /dev/null").stderr == ""


def bsd_archive(member):
    name = b"input.o".ljust(12, b"\0")
    return (
        b"!<arch>\n"
        + b"#1/12".ljust(48)
        + str(len(name + member)).encode().ljust(10)
        + b"`\n"
        + name
        + member
    )


@pytest.mark.parametrize(
    ("path", "content", "words"),
    [("input.o", MACH_O, "input.o"), ("lib/libin.a", bsd_archive(MACH_O), "-Llib -lin")],
    ids=["object", "library"],
)
def test_what_the_macs_own_compiler_built_is_refused(there, path, content, words):
    there.lab.write(path, content)
    complaint = there(f"nvcc main.cu {words}", status=2).stderr
    assert path in complaint and "`gpu run make`" in complaint


@slow
def test_placeholders_work_only_on_their_runner(there):
    there.lab.write("hello.cu", HELLO)
    there("touch empty.c && nvcc -c hello.cu && nvcc hello.o -o app")
    for line in ("nvcc hello.o", "compute-sanitizer ./app", "cuda-gdb ./app"):
        assert "built on box" in there(line, env={"LAB_RUNNER": "cpu"}, status=2).stderr
    assert "gpu run make" in there("ar rc libhello.a hello.o && nvcc libhello.a", status=2).stderr
    assert (
        there(
            "rm libhello.a && nvcc -lib hello.o -o libhello.a && nvcc empty.c -L. -lhello && ./a.out"
        ).stdout
        == "hello from 0\n"
    )


@slow
def test_a_lost_binary_says_how_to_rebuild_it(there):
    there.lab.write("hello.cu", HELLO)
    there("nvcc -c hello.cu && nvcc hello.o -o app")
    shutil.rmtree(there.lab.dir / "projects")
    for line, advice in (("./app", "nvcc hello.o -o app"), ("nvcc hello.o", "nvcc -c hello.cu")):
        done = there(line, status=None)
        assert done.returncode != 0 and f"`{advice}`" in done.stderr


def test_a_record_that_cannot_be_written_does_not_fail_the_tool(here):
    here.lab.write(here.lab.database, "not a database, and long enough to be read as one " * 4)
    assert "not recorded" in here("gpu run 'exit 7;'", status=7).stderr


# ---- compute-sanitizer on the emulator ----


def test_the_sanitizer_checks_with_the_emulator(sh):
    sh.lab.write("own.cu", PAST_END)
    sh("nvcc own.cu -o app")
    for line, status in (
        ("compute-sanitizer ./app", 0),
        ("compute-sanitizer --tool memcheck --error-exitcode 9 app", 9),
        ("gpu run 'compute-sanitizer --error-exitcode=8 ./app'", 8),
        ("gpu run 'compute-sanitizer --print-limit 3 --error-exitcode 7 ./app && echo unreached'", 7),
        ("gpu run 'true && compute-sanitizer ./app'", 0),
    ):
        done = sh(line, status=status)
        assert "own.cu:4:" in done.stdout + done.stderr and "ERROR SUMMARY: 1 error\n" in done.stdout
        run = sh.last_run
        first = errors(run)[0]
        assert (run["verdict"], place_of(first)) == ("fail", ("out-of-bounds", "own.cu", 4))
        assert (first["kernel"], first["block"], first["count"]) == ("fill", [3, 0, 0], 24)
    assert "compute-sanitizer --tool memcheck --error-exitcode 9 app\n" in sh.lab("history").stdout


@slow
def test_the_sanitizers_other_answers(sh):
    def check(words, status):
        return sh(f"compute-sanitizer --error-exitcode 9 {words}", status=status)

    sh.lab.write("leak.cu", "int main(int count, char **) { int *p; cudaMalloc(&p, 4); return count - 1; }\n")
    sh("nvcc leak.cu -o app")
    assert "ERROR SUMMARY: 0 errors" in check("./app", 0).stdout
    assert sh.last_run["verdict"] == "pass"
    assert "ERROR SUMMARY: 1 error" in check("--leak-check full ./app", 9).stdout
    check("./app --tool", 1)
    for switch in ("--force-blocking-launches", "--force-blocking-launches yes"):
        check(f"{switch} ./app", 0)
        assert [finding["kind"] for finding in sh.last_run["findings"]] == ["leak"]
    assert check("--log-file log ./app", 0).stdout == ""
    assert "leak.cu:1:" in (sh.folder / "log").read_text()
    unchecked = check("true", 3)
    assert "Not checked" in unchecked.stdout and "0 errors" not in unchecked.stdout
    assert sh.last_run["verdict"] == "inconclusive"
    check("./absent", 127)
    assert "needs a program" in check("", 2).stderr


# ---- The other tools ----


def test_gpu_run(there):
    assert there("gpu run printf '%s|' '$HOME' \"it's\" ''").stdout == "$HOME|it's||"
    assert there("gpu run 'cat > kept && cat kept; exit 5'", input="given", status=5).stdout == "given"
    assert (there.folder / "kept").read_text() == "given"
    assert "gpu gdb PROGRAM" in there("gpu --help").stdout
    for line in ("gpu", "gpu run", "gpu gdb", "gpu make"):
        assert "gpu run COMMAND" in there(line, status=2).stderr


@pytest.mark.parametrize(
    ("tool", "says"),
    [
        ("nvidia-smi", "no GPU to show"),
        ("ncu", "`lab profile"),
        ("nsys", "`lab profile"),
        ("nvprof", "`lab profile"),
    ],
)
def test_tools_that_need_a_gpu_say_so(no_toolkit, tool, says):
    done = no_toolkit(f"{tool} ./app", status=127)
    assert done.stdout == "" and "CPU emulator" in done.stderr and says in done.stderr


@slow
def test_a_tool_that_loops_ends_with_its_pipe_or_with_ctrl_c(there):
    folder = there.lab.sshd.home / "bin"
    write_script(folder / "nvidia-smi", "while echo $$; do sleep 0.05; done")
    there.lab.configure(env=f"{{PATH: '{folder}:/usr/bin:/bin'}}")
    assert len(there("nvidia-smi -l 1 | head -n 2").stdout.split()) == 2
    with there.on_terminal("nvidia-smi -l 1") as terminal:
        terminal.read_until("\n")
        terminal.type("\x03")
        assert terminal.process.wait(60) == -signal.SIGINT
    assert [run["verdict"] for run in there.lab.json("history")] == ["inconclusive"] * 2


@slow
@pytest.mark.skipif(not shutil.which("gdb"), reason="gdb is not installed")
def test_the_debugger_stops_inside_an_emulated_kernel(sh):
    sh.lab.write(
        "own.cu",
        "__global__ void k(int *p) {\n  *p = 1;\n}\n"
        "int main(int n, char **) { int *p; cudaMalloc(&p, 4); k<<<1, 1>>>(p); cudaFree(p); return n; }\n",
    )
    sh("nvcc -g -G own.cu -o app")
    with sh.on_terminal("gpu gdb ./app one two") as terminal:
        for command, answer in (
            ("break own.cu:2", "Breakpoint 1"),
            ("run", "*p = 1;"),
            ("delete 1", "\n"),
            ("continue", "exited with code 03"),
        ):
            terminal.read_until("(gdb) ")
            terminal.type(f"{command}\n")
            terminal.read_until(answer)
        terminal.type("quit\n")
        assert terminal.process.wait(60) == 0


# ---- The Makefile template ----


def use_template(sh):
    sh.lay_out_invasions()
    sh.lab.write("Makefile", sh.lab("makefile", status=0).stdout)


def test_the_template_prefixes_each_recipe_only_on_a_mac(here):
    use_template(here)
    here.act_as_a_mac()
    build, run, check, clean = here("make -n build run check clean").stdout.splitlines()
    assert build.startswith("gpu run nvcc ") and len(re.findall(r"\.cu?\b", build)) == 5
    assert run == 'gpu run "./goi_cuda samples/glider.in out.out 1 1 1 32 1 1 && cat out.out"'
    assert check.startswith("gpu run compute-sanitizer ")
    assert clean == "gpu run rm -f *.out goi_cuda"


@slow
def test_the_template_as_a_mac_runs_it(sh):
    use_template(sh)
    sh.act_as_a_mac()
    assert sh("make -s build run").stdout == GLIDER_TOLL
    assert "ERROR SUMMARY: 0 errors" in sh("make check").stdout
    sh("make clean")
    assert not {"goi_cuda", "out.out"} & {*os.listdir(sh.folder), *sh("gpu run ls").stdout.split()}


@slow
def test_the_template_on_linux_needs_no_lab(here, tmp_path):
    use_template(here)
    write_script(tmp_path / "toolkit" / "nvcc", f'exec {BUILD}/lab-cc "$@"')
    write_script(tmp_path / "toolkit" / "compute-sanitizer", 'shift 2; "$@" && echo checked')
    write_script(tmp_path / "toolkit" / "uname", "echo Linux")
    env = {"PATH": f"{tmp_path}/toolkit:/usr/bin:/bin"}
    assert here("make -s build run check", env=env).stdout == f"{GLIDER_TOLL}checked\n"
    here("make clean && test ! -e goi_cuda && test ! -e out.out", env=env)
    assert here.lab.json("history") == []
