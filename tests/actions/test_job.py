import asyncio
import socket

from onbeat.actions.base import Stop
from onbeat.kube.client import MERGE_PATCH, Kube
from onbeat.kube.paths import CRON_JOBS, EVENTS, JOBS, Resource
from tests.actions.cluster import RUNNING, exited, template
from tests.actions.support import new_attempt, signal, stop
from tests.support.eventually import eventually_async

SPEC = {"jobTemplate": template()}
QUOTAS = Resource("v1", "resourcequotas")


async def start(bench, cluster, spec=SPEC, **fields):
    task = bench.start(spec, attempt := new_attempt(**fields))
    return task, attempt, await cluster.job_of(attempt)


def adopting(attempt, **fields):
    return new_attempt(run_id=attempt.run_id, scheduled_time=attempt.scheduled_time, adopted=True, **fields)


async def test_a_job_that_succeeds(bench, cluster):
    task, attempt, job = await start(bench, cluster, owner_uid="1234")
    assert job["metadata"]["ownerReferences"][0]["uid"] == "1234"
    assert (job["spec"]["backoffLimit"], job["spec"]["podReplacementPolicy"]) == (0, "Failed")
    cluster.log = "done\n"
    await cluster.add_pod(job, "Succeeded", exited(0, message='{"rows": 3}\n'))
    await cluster.end(job)
    outcome = await task
    assert (outcome.phase, outcome.result, attempt.output.text()) == ("Succeeded", '{"rows":3}', "done\n")
    assert bench.handles[attempt] == job["metadata"]["uid"]


async def test_the_log_shows_while_the_container_runs(bench, cluster):
    task, attempt, job = await start(bench, cluster)
    await cluster.add_pod(job, "Running", RUNNING)
    for line in ("one\n", "two\n"):
        cluster.log += line
        await eventually_async(lambda: attempt.output.text() == cluster.log)
    cluster.log += "three\n"
    await cluster.set_pod(job, "Succeeded", exited(0))
    await cluster.end(job)
    await task
    assert attempt.output.text() == "one\ntwo\nthree\n"


async def test_exit_code_and_last_line_survive_the_pods_deletion(bench, cluster):
    task, attempt, job = await start(bench, cluster)
    cluster.log = "noise\n" * 10_000 + "disk full\n"
    await cluster.add_pod(job, "Failed", exited(1))
    await eventually_async(lambda: cluster.logs_served)
    await cluster.remove_pod(job)
    await cluster.end(job, succeeded=False)
    outcome = await task
    assert (outcome.reason, outcome.message) == ("ExitCode", "container main exited with code 1")
    assert attempt.output.text().endswith("disk full\n")


async def test_a_missing_image_fails_at_the_start_timeout_which_spares_a_suspended_job(bench, cluster):
    task, _, job = await start(bench, cluster, {"jobTemplate": template(suspend=True), "startTimeout": "1s"})
    await cluster.add_pod(job, "Pending", {"waiting": {"reason": "ImagePullBackOff", "message": "no such image"}})
    assert not (await asyncio.wait([task], timeout=1.5))[0]
    path = JOBS.path(bench.namespace, job["metadata"]["name"])
    await bench.kube.request("PATCH", path, {"spec": {"suspend": False}}, content_type=MERGE_PATCH)
    await eventually_async(lambda: gone(cluster))
    await cluster.remove_pod(job)
    outcome = await task
    assert outcome.reason == "StartTimeout" and "ImagePullBackOff: no such image" in outcome.message


async def test_a_job_without_pods_fails_with_the_controllers_complaint(bench, cluster):
    task, attempt, job = await start(bench, cluster)
    await stop(task, attempt, Stop.HANDOVER)
    about = {"kind": "Job", "namespace": bench.namespace, "uid": job["metadata"]["uid"]}
    event = {"metadata": {"name": "e"}, "involvedObject": about, "type": "Warning", "message": "violates PodSecurity"}
    await bench.kube.request("POST", EVENTS.path(bench.namespace), event)
    assert "violates PodSecurity" in (await bench.run(SPEC, adopting(attempt, age=900))).message


async def gone(cluster):
    return not await cluster.jobs()


async def test_a_stop_keeps_the_logs_and_waits_for_the_pod(bench, cluster):
    task, attempt, job = await start(bench, cluster)
    cluster.log = "half way\n"
    await cluster.add_pod(job, "Running", RUNNING)
    signal(task, attempt)
    await eventually_async(lambda: gone(cluster))
    signal(task, attempt, Stop.REQUEST)
    assert not (await asyncio.wait([task], timeout=0.3))[0]
    await cluster.remove_pod(job)
    await asyncio.wait([task])
    assert task.cancelled() and attempt.output.text() == "half way\n"


async def test_a_stop_during_creation_leaves_no_job(bench, cluster):
    task = bench.start(SPEC, attempt := new_attempt())
    await asyncio.sleep(0)
    await stop(task, attempt)
    assert await gone(cluster)


async def test_a_job_is_adopted_with_or_without_its_handle(bench, cluster):
    task, attempt, job = await start(bench, cluster)
    await stop(task, attempt, Stop.HANDOVER)
    await cluster.add_pod(job, "Failed", exited(137, reason="OOMKilled"))
    await cluster.end(job, succeeded=False)
    unaware = new_attempt(run_id=attempt.run_id, scheduled_time=attempt.scheduled_time)
    for heir in (adopting(attempt), adopting(attempt, handle=job["metadata"]["uid"]), unaware):
        assert (await bench.run(SPEC, heir)).reason == "OOMKilled"
    assert [each["metadata"]["uid"] for each in await cluster.jobs()] == [job["metadata"]["uid"]]


async def test_a_vanished_job_is_lost_and_never_made_again(bench, cluster):
    task, attempt, job = await start(bench, cluster)
    await bench.kube.delete(JOBS.path(bench.namespace, job["metadata"]["name"]))
    assert (await task).phase == "Lost"
    assert (await bench.run(SPEC, adopting(attempt, handle=job["metadata"]["uid"]))).phase == "Lost"
    assert await gone(cluster)


async def test_an_adopted_attempt_whose_job_was_never_made_makes_it(bench, cluster):
    task, _, job = await start(bench, cluster, adopted=True)
    await cluster.end(job)
    assert (await task).phase == "Succeeded"


async def test_a_quota_is_waited_out(bench, cluster):
    none = {"count/jobs.batch": "0"}
    await bench.kube.request("POST", QUOTAS.path(bench.namespace), {"metadata": {"name": "q"}, "spec": {"hard": none}})
    status = {"status": {"hard": none, "used": none}}
    await bench.kube.request("PATCH", QUOTAS.path(bench.namespace, "q", "status"), status, content_type=MERGE_PATCH)
    task = bench.start(SPEC, attempt := new_attempt())
    await eventually_async(lambda: "quota" in attempt.output.text())
    await bench.kube.delete(QUOTAS.path(bench.namespace, "q"))
    await cluster.end(await cluster.job_of(attempt))
    assert (await task).phase == "Succeeded"


async def test_an_outage_is_waited_out(bench, cluster, caplog):
    configuration, address = bench.kube.configuration, bench.kube.configuration.host
    with socket.socket() as away:
        away.bind(("127.0.0.1", 0))
        configuration.host = f"https://127.0.0.1:{away.getsockname()[1]}"
        task = bench.start(SPEC, attempt := new_attempt())
        await eventually_async(lambda: "cannot watch" in caplog.text)
        configuration.host = address
    await cluster.end(await cluster.job_of(attempt))
    assert (await task).phase == "Succeeded"


async def test_a_stop_that_the_api_server_refuses_keeps_the_runs_place(bench, cluster, api_server, tmp_path, caplog):
    task, attempt, _ = await start(bench, cluster)
    api_server.kubectl("create", "serviceaccount", "nobody", "--namespace", bench.namespace)
    nobody = await Kube.connect(str(api_server.account_kubeconfig(tmp_path / "config", bench.namespace, "nobody")))
    admin, bench.kube.configuration = bench.kube.configuration, nobody.configuration
    signal(task, attempt)
    await eventually_async(lambda: task.done() or "refuses the executor" in caplog.text)
    bench.kube.configuration = admin
    await asyncio.wait([task])
    assert task.cancelled() and await cluster.jobs() == []


async def test_a_cron_job_lends_its_template_only_while_suspended(bench, cluster):
    for name, suspend in (("on", False), ("off", True)):
        given = template()
        given["spec"]["template"]["spec"]["restartPolicy"] = "OnFailure"
        cron_job = {
            "metadata": {"name": name},
            "spec": {"schedule": "@daily", "suspend": suspend, "jobTemplate": given},
        }
        await bench.kube.request("POST", CRON_JOBS.path(bench.namespace), cron_job)
    assert (await bench.run({"cronJobRef": {"name": "absent"}})).reason == "CronJobNotFound"
    assert (await bench.run({"cronJobRef": {"name": "on"}})).reason == "CronJobNotSuspended"
    task, _, job = await start(bench, cluster, {"cronJobRef": {"name": "off"}})
    await cluster.end(job)
    assert ((await task).phase, job["spec"]["template"]["spec"]["restartPolicy"]) == ("Succeeded", "OnFailure")


async def test_refusals_are_plain(bench):
    assert "spec.parallelism" in (await bench.run({"jobTemplate": template(parallelism=-1)})).message
    bench.host.has_kubelet = False
    assert "need a real cluster" in (await bench.run(SPEC)).message


async def test_only_jobs_with_stored_results_get_their_ttl_or_are_trimmed(bench, cluster):
    spec = {"jobTemplate": template(ttlSecondsAfterFinished=60), "successfulJobsHistoryLimit": 1}
    attempts = {}
    for role in ("unstored", "stray", "failed", "newest"):
        task, attempts[role], job = await start(bench, cluster, spec)
        await cluster.end(job, succeeded=role != "failed")
        await task
    bench.unfinished = {attempts["unstored"].run_id}
    await bench.action(spec).recorded(attempts["newest"])
    roles = {str(attempt.run_id): role for role, attempt in attempts.items()}
    ttls = {
        roles[job["metadata"]["labels"]["onbeat.dev/run"]]: job["spec"].get("ttlSecondsAfterFinished")
        for job in await cluster.jobs()
    }
    assert ttls == {"unstored": None, "failed": 60, "newest": 60}
