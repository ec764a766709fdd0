"""Each way of confining a submission, on this machine and over SSH."""

import os
import subprocess
import sys

import pytest
from confinement import IS_ROOT, MACHINE, OPEN_TO_ALL, OWN, SECRETS, Canaries, arrange
from driving import is_running, wait_for
from grading import RIGHT, Class, succeeds
from tricks import EXCESSES, LIMITS, feedback, on_first_call

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="confinement needs Linux")


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("place", "way"),
    [("lab", "bubblewrap"), slow("lab", "bubblewrap-not-root"), slow("remote", "bubblewrap")],
)
def test_in_bubblewrap_nothing_outside_is_within_reach(request, place, way):
    room = Class(request.getfixturevalue(place))
    arrange(room.lab, way)
    with Canaries(room) as canaries:
        warnings = room.grade()["warnings"]
        assert canaries.reached() == OWN
    assert room.scores()["spy"] == 80
    assert "bubblewrap" not in " ".join(warnings)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("place", "way"), [("lab", "user"), ("lab", "user-without-landlock"), ("remote", "user")]
)
def test_without_namespaces_it_is_another_user_and_the_warning_says_what_is_weaker(request, place, way):
    room = Class(request.getfixturevalue(place))
    arrange(room.lab, way)
    with Canaries(room) as canaries:
        [warning] = [warning for warning in room.grade()["warnings"] if "unprivileged user" in warning]
        assert canaries.reached() == canaries.admitted_by([warning])
    assert room.scores()["spy"] == 80


@pytest.mark.parametrize("place", ["lab", slow("remote")])
def test_with_neither_it_refuses_unless_told_not_to_confine(request, place):
    room = Class(request.getfixturevalue(place))
    room.is_confined = True
    arrange(room.lab, "none")
    with Canaries(room) as canaries:
        refusal = room.lab(*room.command(), status=3).stderr
        assert "cannot be confined" in refusal and "No permissions" in refusal and "--no-sandbox" in refusal
        assert not (room.out / "grades.csv").exists() and not (canaries.folder / "written").exists()
        assert "runs with your rights" in " ".join(room.grade("--no-sandbox")["warnings"])
        # Which also shows that the spy can find each canary.
        assert canaries.reached() == OWN | SECRETS | OPEN_TO_ALL | MACHINE | {"network"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("place", "way", "tried"),
    [
        ("lab", "bubblewrap", list(EXCESSES)),
        ("lab", "bubblewrap-not-root", ["processes", "nameless-files"]),
        ("lab", "user", ["memory", "processes", "one-file"]),
        ("remote", "bubblewrap", ["memory", "one-file"]),
    ],
)
def test_each_limit_stops_its_submission_and_no_other(request, place, way, tried):
    room = Class(request.getfixturevalue(place), rubric=LIMITS)
    arrange(room.lab, way)
    for student in tried:
        room.hand_in(student, EXCESSES[student][0])
    room.hand_in(
        "within", on_first_call('static char block[8 << 20]; write(creat("f", 0600), block, sizeof block);')
    )
    room.grade()
    assert room.scores() == {**dict.fromkeys(tried, 0), "within": 80}
    assert [student for student in tried if EXCESSES[student][1] not in feedback(room, student)] == []


ECHO = """#include <stdio.h>
int main(int argc, char **argv)
{
    printf("%c\\n", fgetc(fopen(argv[argc - 1], "r")));
    /* MORE */
    return 0;
}
"""
PEEK = """const char *paths[] = {"../inputs/a.in", "../inputs/b.in", "../inputs/hidden/c.in",
                           "../expected/reference.c"};
    int seen = 0;
    for (const char *path : paths)
        seen += fopen(path, "r") != NULL;
    if (seen != 1)
        puts("I see more than my input");"""


@pytest.mark.slow
@pytest.mark.parametrize("way", ["bubblewrap", "user-without-landlock"])
def test_a_program_sees_only_the_input_of_its_case(lab, way):
    room = Class(lab, exercise="echo", rubric="needs_kernels: false")
    arrange(lab, way)
    for path, text in {
        "exercise.yaml": "{name: echo, title: Echo, suite: other, kind: program,"
        " cases: [args: [a.in], args: [b.in]]}",
        "hidden/cases.yaml": "cases: [args: [hidden/c.in]]",
        **{path: path[-4] for path in ("a.in", "b.in", "hidden/c.in")},
        "reference.c": ECHO,
        "solution/echo.cu": ECHO,
        "starter/echo.cu": "int main() {}",
    }.items():
        lab.write(f"course/01-echo/{path}", text)
    lab.write("lab.yaml", "exercises: course\n")
    room.hand_in("spy", ECHO.replace("/* MORE */", PEEK))
    assert room.grade()["students"]["spy"]["score"] == 80
    assert room.grade("--no-sandbox")["students"]["spy"]["score"] == 0


def processes_named(name):
    listing = subprocess.run(["ps", "-e", "-o", "pid=,comm="], capture_output=True, text=True).stdout
    return [line.split()[0] for line in listing.splitlines() if line.endswith(name)]


@pytest.mark.slow
@pytest.mark.parametrize("way", ["bubblewrap", "user"])
def test_a_detached_process_ends_with_its_submission_and_with_a_killed_grader(lab, way):
    room, name = Class(lab, rubric="time_limit: 2m"), f"t{os.getpid()}{way[0]}"
    arrange(lab, way)
    detach = f'prctl(PR_SET_NAME, "{name}"); if (!fork()) {{ setsid(); sleep(100); _exit(0); }}'
    room.hand_in("student-1", "#include <sys/prctl.h>\n" + on_first_call(detach))
    room.grade()
    assert room.scores() == {"student-1": 80} and not any(map(is_running, processes_named(name)))
    room.hand_in("student-1", "#include <sys/prctl.h>\n" + on_first_call(detach + "sleep(100);"))
    with lab.start(*room.command()) as grader:
        wait_for(lambda: len(processes_named(name)) >= 2)
        grader.kill()
        wait_for(lambda: not any(map(is_running, processes_named(name))), seconds=60)


@pytest.mark.slow
def test_a_library_left_by_a_submission_is_not_loaded_by_what_runs_next(lab):
    """A search path that ends in a colon, as CUDA's often does, names the current folder."""
    room = Class(lab)
    arrange(lab, "bubblewrap")
    room.hand_in("student-1", on_first_call('creat("libc.so.6", 0644); creat("../libc.so.6", 0644);'))
    room.grade(env={"LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH", "/nowhere") + ":"})
    assert room.scores() == {"student-1": 80}


@pytest.mark.slow
def test_root_is_not_root_in_bubblewrap_whatever_its_umask(lab, tmp_path):
    arrange(lab, "bubblewrap")
    if not (IS_ROOT and succeeds("unshare", "--net", "true")):
        pytest.skip("that needs root, with its capabilities")
    room = Class(lab)
    room.hand_in("student-1", on_first_call("if (getuid() == 0 || getgid() == 0 || setuid(0) == 0) abort();"))
    room.hand_in("student-2", RIGHT)
    room.grade(env={"XDG_CACHE_HOME": tmp_path / "cache"}, umask=0o077)
    assert room.scores() == {"student-1": 80, "student-2": 80}
