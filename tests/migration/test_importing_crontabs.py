import re
import subprocess

import pytest

from tests.migration.command import CRONTAB, onbeat


def imported(crontab, *options):
    return onbeat("import", "--image", "app", *options, stdin=crontab)


def output_of(crontab):
    """What the container prints, after the kubelet's expansion of $$ and $(NAME)."""
    (container,) = imported(crontab).spec["jobTemplate"]["spec"]["template"]["spec"]["containers"]
    env = {}

    def expanded(text):
        return re.sub(r"\$\$|\$\(([^)]*)\)", lambda found: env.get(found[1], found[0]) if found[1] else "$", text)

    for variable in container.get("env", ()):
        env[variable["name"]] = expanded(variable["value"])
    command = list(map(expanded, container["command"]))
    return subprocess.run(command, env={"PATH": "/usr/bin:/bin"} | env, capture_output=True, text=True).stdout


@pytest.mark.parametrize(
    ("crontab", "printed"),
    [
        (r"* * * * * echo 100\%  '#' a=b", "100% # a=b\n"),
        ("* * * * * cat%one%'two' $HOME \\%", "one\n'two' $HOME %\n"),
        ("* * * * * cat; echo end # a remark%%x%", "\nx\nend\n"),
        ("A = ' a '\nB=$A $(A) $$\n@daily echo \"[$A] [$B]\"\nA=later", "[ a ] [$A $(A) $$]\n"),
        ("pwd=x\n@daily cd /; echo $(pwd) '$$' '$$$'", "/ $$ $$$\n"),
        ("SHELL=/bin/bash\n@daily echo {a,b}", "a b\n"),
    ],
)
def test_the_command_does_what_it_did_under_cron(crontab, printed):
    assert output_of(crontab) == printed


def test_settings_hold_for_the_lines_below_them():
    result = onbeat("import", "-f", CRONTAB, "--image", "app", "--time-zone", "Asia/Tokyo")
    backup, report, _ = result.objects
    assert [each["spec"]["timeZone"] for each in result.objects] == ["Asia/Tokyo", "Europe/Berlin", "Europe/Berlin"]
    assert re.fullmatch("backup-.{6} send-report-.{6}", f"{backup['metadata']['name']} {report['metadata']['name']}")
    assert backup["metadata"]["annotations"] == {"kubernetes.io/description": "Nightly backup"}
    assert (backup["spec"]["concurrencyPolicy"], backup["spec"]["misfirePolicy"]) == ("Allow", "Skip")
    assert "MAILTO" in result.errors
    assert "MAILTO" not in result.text
    assert (result.code, onbeat("validate", "-", stdin=result.text).code) == (0, 0)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n").rstrip(),
        lambda text: text.replace("\n", "  \n\n  "),
        lambda text: text.replace("mon-fri", "Monday-FRIDAY").replace("@weekly", "@Weekly").replace(" * ", "\t*  "),
    ],
)
def test_however_the_file_was_typed_the_output_is_the_same(saved):
    assert imported(saved(CRONTAB.read_text())).text == imported(CRONTAB.read_text()).text


def test_names_are_distinct_and_do_not_move_with_the_lines():
    def names(*lines):
        return [each["metadata"]["name"] for each in imported("\n".join(lines)).objects]

    first, second, third = names("@daily sync", "@hourly sync", "@hourly sync")
    assert len({first, second, third}) == 3
    assert names("@hourly sync", "@daily sync") == [second, first]


@pytest.mark.parametrize("command", ["if [ -x sync ]; then /bin/sync -a; fi", "flock -n /tmp/a.lock sh sync.sh"])
def test_a_job_is_named_for_the_program_that_does_the_work(command):
    (job,) = imported(f"@daily {command}").objects
    assert job["metadata"]["name"].startswith("sync-")


@pytest.mark.parametrize(
    "comment",
    ["#0 1 * * * old --password x", "# @daily old", "# m h  dom mon dow   command", "#TOKEN=old", "# A = b", "# ====="],
)
def test_what_was_commented_out_leaves_no_trace(comment):
    assert imported(f"{comment}\n@daily sync").text == imported("@daily sync").text


def test_a_comment_between_rulers_is_the_description():
    (job,) = imported("# ------\n# Nightly sync\n# ------\n@daily sync").objects
    assert job["metadata"]["annotations"] == {"kubernetes.io/description": "Nightly sync"}


def test_a_system_crontab_has_a_user_column(tmp_path):
    (tmp_path / "clean").write_text("17 * * * * root cd / && clean\n")
    (tmp_path / "clean.dpkg-old").write_text("@daily root clean\n")
    result = onbeat("import", "-f", tmp_path, "--image", "app", "--system")
    assert result.spec["jobTemplate"]["spec"]["template"]["spec"]["containers"][0]["command"][2] == "cd / && clean"
    assert "ran as root" in result.errors
    assert "leave out --system" in imported("@daily /bin/clean --all", "--system").errors


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("@reboot start", "init container"),
        ("@sometimes start", "@daily"),
        ("61 * * * * start", "minute field"),
        ("* * * start", "five time fields"),
        ("0 0 12 * * ? start", "more than the five"),
        ("0 0 */2 * 1 start", "MON#1"),
        ("@daily root start", "--system"),
        ("@daily %text", "no command"),
        ("@daily echo \0", "NUL"),
    ],
)
def test_a_line_that_cannot_be_converted_is_named_and_the_rest_are(line, said):
    result = imported(f"@daily good\n{line}\n")
    assert (result.code, len(result.objects)) == (1, 1)
    assert re.search(f"not converted: standard input: line 2: .*{said}", result.errors)


@pytest.mark.parametrize(
    ("data", "said"), [("@daily echo é".encode("latin-1"), "UTF-8"), (b"#" * 2**21, "1 MiB")], ids=["latin-1", "huge"]
)
def test_a_file_that_cannot_be_read_says_why(data, said):
    result = imported(data)
    assert (result.code, result.text) == (1, "")
    assert said in result.errors
