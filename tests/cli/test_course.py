"""The built-in course. `.ci/run course` verifies every claim of every exercise."""

import itertools
import re
import shutil

import pytest
from driving import EXERCISES
from grading import Class
from matrix import clang_is_deep, deep_except
from programs import FIXTURES

SIZES = {"uint8": 1, "half": 2, "float": 4, "int": 4, "unsigned": 4, "uchar4": 4, "Circle": 16}
# Right answers, in other styles than the solutions'.
TECHNIQUES = sorted((FIXTURES / "techniques").glob("*/*.cu"))


def described(name):
    return (EXERCISES[name] / "exercise.yaml").read_text()


def scalars(text):
    return {name: int(value) for name, value in re.findall(r"(\w+): (\d+)", text)}


def test_the_suites_come_in_order(lab):
    suites = [suite for suite, _ in itertools.groupby(exercise["suite"] for exercise in lab.json("list"))]
    assert suites[0] == "basics" and len(suites) == len(set(suites))
    assert [line for line in lab("list", status=0).stdout.splitlines() if " " not in line] == suites


@pytest.mark.parametrize("name", EXERCISES)
def test_an_exercise_is_whole(name):
    text, lesson = described(name), (EXERCISES[name] / "lesson.md").read_text()
    teaching = re.split(r"\n## (?:Speed|Further reading)\n", lesson)[0]
    assert len(teaching.splitlines()) <= 60 and "```text" in teaching
    assert set(re.findall(r"lab (?:run|check|profile|bench) ([\w-]+)", lesson)) == {name}
    assert len(re.findall(r'^  - "', text, re.MULTILINE)) >= 3
    assert text.count("fails_with:") >= 2
    assert not list(EXERCISES[name].rglob("*.bmp")), "a picture from a run would be built into lab"
    assert "demands:" not in text or "fails_with: demand" in text
    assert "requires:" in text and "checked: false" not in text
    assert "suite: reductions" not in text or "name: huge-tile" in text


@pytest.mark.parametrize("name", [name for name in EXERCISES if "kind: kernel" in described(name)])
def test_sizes_are_awkward_and_leave_half_of_an_8_gb_card_free(name):
    arrays = re.findall(r"type: (\w+), role: \w+, count: ([^,}]+)", described(name))
    cases = [scalars(given) for given in re.findall(r"with: \{(.*?)\}", described(name))]
    assert any(size > 32 and size % 2 for case in cases for size in case.values())
    assert (
        0 < max(sum(SIZES[kind] * eval(count, {}, case) for kind, count in arrays) for case in cases) <= 4e9
    )


@clang_is_deep
@pytest.mark.parametrize("name", deep_except({"image-map", "scan", "sgemm", "game-of-invasions"}, EXERCISES))
def test_the_solution_passes(lab, cxx, name):
    result = lab.json("run", name, "--solution", env={"CXX": cxx}, status=0)
    assert result["findings"] == []
    assert len(result["notes"]) == ("cccl" in described(name))  # that clang has not read it
    assert all(case["checked"] for case in result["cases"])


@pytest.mark.parametrize("name", ["vector-add", "transpose", "reduce-sum"])
def test_the_starter_and_each_known_mistake_fail(lab, name):
    assert lab("verify", name, status=0).stdout.count(" wrong/") == len(list(EXERCISES[name].glob("wrong/*")))


@pytest.mark.slow
@pytest.mark.parametrize("source", TECHNIQUES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_demand_admits_other_honest_ways(lab, source):
    copy = lab.write(source.name, source.read_text())  # a run may leave a picture beside it
    assert lab.json("run", source.parent.name, "--file", copy, status=0)["findings"] == []


@pytest.mark.slow
def test_grading_holds_right_answers_without_the_technique(lab):
    group = Class(lab)
    group.hand_in("atomics", (EXERCISES["reduce-sum"] / "wrong/atomic-for-each/reduce-sum.cu").read_text())
    group.hand_in("pairs", (FIXTURES / "techniques/reduce-sum/pairs.cu").read_text())
    group.grade(status=None)
    assert group.scores() == {"atomics": None, "pairs": 80}


@pytest.mark.deep
def test_the_solutions_earn_full_marks_on_hidden_cases(lab):
    group = Class(lab, ",".join(EXERCISES))
    lab("init", "class/student-1", status=0)
    for name, folder in EXERCISES.items():
        shutil.copytree(folder / "solution", lab.folder / "class" / "student-1" / name, dirs_exist_ok=True)
    student = group.grade("--seed", "1")["students"]["student-1"]
    assert student["score"] == student["max_score"] > 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "mistake", "counted"),
    [
        ("first-program", "calls-unchecked", "is dropped come to 1;"),
        ("event-timing", "warm-up-timed", "come to 1.1 times repeats"),
        ("overlap-streams", "pageable", "can overlap an upload is 0;"),
        ("mend-stream-race", "one-after-the-other", "0 launches can overlap another"),
        ("occupancy", "spare-rows", "multiprocessor come to 40;"),
    ],
)
def test_launches_are_counted(lab, name, mistake, counted):
    assert (
        counted
        in lab("run", name, "--file", EXERCISES[name] / "wrong" / mistake / f"{name}.cu", status=1).stdout
    )


@pytest.mark.slow
def test_a_second_grading_takes_the_counts_of_launches_from_the_record(lab):
    group = Class(lab, "occupancy")
    for student, version in (("full", "solution"), ("sparse", "wrong/spare-rows")):
        group.hand_in(
            student, (EXERCISES["occupancy"] / version / "occupancy.cu").read_text(), "occupancy.cu"
        )
    group.grade()
    first = group.scores()
    group.grade()
    assert group.scores() == first and first["full"] > first["sparse"]
