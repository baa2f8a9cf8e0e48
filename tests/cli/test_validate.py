import json

import pytest
import yaml
from typer.testing import CliRunner

from onbeat.cli import app
from onbeat.resources.manifests import documents

JOB = """apiVersion: onbeat.dev/v1alpha1
kind: ScheduledJob
metadata: {name: report}
spec:
  schedule: "0 9 * * *"
  http: {url: "http://report"}
"""
OTHER = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: other}\n"
MERGES = "a: &a {x: 1}\nb: &b {<<: *a, x: 2}\nc: {<<: *b, x: 3}\n"
ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


def run(*arguments, given=None):
    return CliRunner().invoke(app, ["validate", *map(str, arguments)], input=given)


@pytest.mark.parametrize(
    "data",
    [
        JOB.encode(),
        JOB.replace("\n", "\r\n").encode("utf-8-sig"),
        JOB.encode("utf-16"),
        f"---\n{OTHER}{MERGES}---\n\n---\n{JOB}---\n".encode(),
    ],
    ids=["plain", "windows", "utf-16", "several"],
)
def test_a_valid_job_passes_however_it_was_saved(data):
    result = run("-", given=data)
    assert (result.exit_code, result.stdout) == (0, "1 object is valid\n")


def test_json_may_escape_an_emoji_as_two_halves():
    values = {"emoji": "\N{ROCKET}", "no escape": r"\ud83d\ude80"}
    assert documents(json.dumps(values, indent="\t").encode()) == [values]


def test_a_folder_gives_each_problem_with_its_file_field_and_fix(tmp_path):
    (tmp_path / "team").mkdir()
    (tmp_path / "good.yaml").write_text(JOB)
    (tmp_path / "notes.txt").write_text("{")
    (tmp_path / "team/hour.yml").write_text(JOB.replace("0 9", "0 24"))
    (tmp_path / "team/typo.yaml").write_text(JOB + "  timezone: UTC\n")
    result = run(tmp_path)
    assert result.exit_code == 1
    assert result.stdout.replace(f"{tmp_path}/team/", "").splitlines() == [
        "hour.yml: ScheduledJob/report: spec.schedule: hour field '24': 24 is out of range; allowed are 0-23",
        "typo.yaml: ScheduledJob/report: spec.timezone: is unknown: did you mean timeZone?",
    ]
    assert [each["field"] for each in json.loads(run(tmp_path, "-o", "json").stdout)] == [
        "spec.schedule",
        "spec.timezone",
    ]


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (JOB.replace('"0 9 * * *"', "*/5 * * * *"), "needs quotes"),
        (JOB + JOB, "line 7: apiVersion is given twice"),
        (JOB.encode() + b"# caf\xe9 \n", "UTF-8"),
        ("[" * 200, "nested"),
        (ALIASES, "aliases"),
        ("a: &a [*a]", "aliases"),
        (JOB.replace("  ", "\t"), "not tabs"),
        ("a: !!int x", "YAML type"),
        (JOB.replace(": ", ":\N{NO-BREAK SPACE}", 1), "no-break spaces"),
    ],
    ids=["unquoted", "no separator", "latin-1", "deep", "doubling aliases", "endless alias", "tabs", "tag", "nbsp"],
)
def test_a_file_that_cannot_be_read_names_the_cause(data, said):
    result = run("-", given=data)
    assert result.exit_code == 1
    assert said in result.stdout


@pytest.mark.parametrize("output", ["json", "yaml"])
def test_a_file_whose_name_is_not_utf_8_is_named_all_the_same(tmp_path, output):
    (tmp_path / "caf\udce9.yaml").write_text("[")
    (finding,) = yaml.safe_load(run(tmp_path, "-o", output).stdout)
    assert finding["file"] == f"{tmp_path}/caf\ufffd.yaml"


def test_a_missing_file_fails(tmp_path):
    result = run(tmp_path / "absent.yaml")
    assert result.exit_code == 1
    assert "absent.yaml: can't be read" in result.stdout
