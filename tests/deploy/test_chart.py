"""What the chart renders. `test_containers.py` installs and runs it."""

import json
from pathlib import Path

import pytest
import typer
import yaml

from synthmill.search import VERSION
from synthmill.services.cli import app
from synthmill.workers.policies.placement import Placement
from tests.deploy.rig.kubernetes import HelmError, helm
from tests.helpers import ROOT

CHART = ROOT / "helm"
VALUES = [[], *(["-f", Path(__file__).with_name(f"{n}.yaml")] for n in ("everything", "external"))]
COMMANDS = typer.main.get_command(app).commands
SECRETS = {"POSTGRES_PASSWORD", "REDIS_PASSWORD", "SYNTHMILL_POLICY_TOKEN"}  # They have no flag.


@pytest.fixture(autouse=True)
def _has_helm(need):
    need("helm")


def render(*flags, release="synthmill"):
    objects = filter(None, yaml.safe_load_all(helm("template", release, CHART, *flags)))
    return {(found["kind"], found["metadata"]["name"]): found for found in objects}


def container(objects, name):
    return objects["Deployment", f"synthmill-{name}"]["spec"]["template"]["spec"]["containers"][0]


@pytest.mark.parametrize("values", VALUES)
def test_lint(values):
    assert "0 chart(s) failed" in helm("lint", "--strict", CHART, *values)


@pytest.mark.parametrize("values", VALUES)
def test_it_renders_the_same_each_time_and_holds_no_password(values):
    objects = render(*values)
    assert render(*values) == objects
    assert "Secret" not in {kind for kind, _ in objects}


@pytest.mark.parametrize(("values", "server"), [(VALUES[1], "policies"), (VALUES[2], "ray-client")])
@pytest.mark.parametrize(
    ("own", "source"),
    [
        ("", {"name": "synthmill-passwords", "key": "policies"}),
        ("a", {"name": "a", "key": "token"}),
    ],
)
def test_the_policy_server_and_the_workers_share_a_token(values, server, own, source):
    objects = render(*values, f"--set=policies.existingSecret={own}")
    token = {"name": "SYNTHMILL_POLICY_TOKEN", "valueFrom": {"secretKeyRef": source}}
    having = [
        name for name in ("api", "worker", server) if token in container(objects, name)["env"]
    ]
    assert having == ["worker", server]


@pytest.mark.parametrize("values", [VALUES[1], VALUES[2], ["--set=policies.enabled=true"]])
def test_the_workers_are_forced_to_the_policy_server_only_if_the_values_ask(values):
    routing = "server" if "-f" in values else "quicker"
    assert f"--policy-routing={routing}" in container(render(*values), "worker")["args"]


def test_with_secrets_of_your_own_no_pod_gets_rights_in_kubernetes():
    objects = render(*VALUES[2], "--set=policies.existingSecret=stores")
    assert not {"Job", "Role"} & {kind for kind, _ in objects}
    assert "synthmill-passwords" not in json.dumps(list(objects.values()))


def test_it_is_for_this_version():
    chart = yaml.safe_load((CHART / "Chart.yaml").read_text())
    assert chart["version"] == chart["appVersion"] == VERSION


@pytest.mark.parametrize("values", VALUES)
def test_every_container_is_confined_and_has_resources(values):
    for (kind, _), found in render(*values).items():
        if kind in ("Deployment", "StatefulSet", "Pod", "Job"):
            pod = found["spec"].get("template", found)["spec"]
            assert not pod["enableServiceLinks"]
            assert pod["automountServiceAccountToken"] == (kind == "Job")
            for each in pod["containers"] + pod.get("initContainers", []):
                assert each["securityContext"]["readOnlyRootFilesystem"]
                assert each["resources"]["requests"]["cpu"]
                assert each["resources"]["limits"]["memory"]


def test_every_setting_is_a_flag_and_reaches_its_commands():
    """An unknown variable would be ignored in silence."""
    schema = json.loads((CHART / "values.schema.json").read_text())
    names = schema["properties"]["settings"]["properties"]
    settings = dict.fromkeys(names, 5) | {"log-level": "debug", "models": "/m", "max-job": 10**7}
    objects = render(
        "--set-json", f"settings={json.dumps(settings)}", "--set=policies.enabled=true"
    )
    unread = {f"SYNTHMILL_{name.upper().replace('-', '_')}" for name in names}
    settable = unread.copy()
    for name in "api", "worker", "policies":
        given = container(objects, name)
        known = {option.envvar for option in COMMANDS[given["args"][0]].params}
        variables = {variable["name"] for variable in given["env"]}
        assert variables - settable - SECRETS <= known
        assert known & settable <= variables
        unread -= known
    assert not unread
    assert {"name": "SYNTHMILL_MAX_JOB", "value": "10000000"} in container(objects, "api")["env"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("worker.replica=3", "replica"),
        ("settings.max-timout=3", "max-timout"),
        ("worker.concurrency=0", "concurrency"),
        ("policies.ray.address=head:6379", "ray://"),
        ("ingress.enabled=true", "ingress.host"),
        ("worker.autoscaling.enabled=true", "serviceMonitor"),
        ("monitoring.prometheusRule=true", "serviceMonitor"),
        ("worker.autoscaling.enabled=true,monitoring.serviceMonitor=true", "prometheusUrl"),
    ],
)
def test_wrong_values_are_refused_by_name(flags, cause):
    with pytest.raises(HelmError, match=cause):
        render("--set", flags)


def test_a_map_or_a_list_may_be_left_with_no_entries():
    names = "settings policies.resources monitoring.labels monitoring.dashboardLabels volumes"
    names += " networkPolicy.metricsFrom worker.resources image.pullSecrets api.podAnnotations"
    flags = [f"--set={name}=null" for name in names.split()]
    assert render(*VALUES[1], *flags).keys() == render(*VALUES[1]).keys()
    assert render(*VALUES[2], *flags).keys() == render(*VALUES[2]).keys()


@pytest.mark.parametrize(("processes", "gpus"), [(1, 0), (1, 4), (3, 1), (5, 2)])
def test_the_processes_share_the_gpus_as_they_would_by_themselves(processes, gpus):
    objects = render(
        f"--set=policies.enabled=true,policies.processes={processes},policies.gpus={gpus}"
    )
    share = Placement(processes, None, None).share_of(gpus)
    assert f"--gpu-share={share:g}" in container(objects, "policies")["args"]


def test_a_workers_resources_follow_its_processes():
    resources = container(render("--set=worker.concurrency=8,worker.memory=2000"), "worker")
    assert resources["resources"]["requests"]["cpu"] == "8"
    assert int(resources["resources"]["limits"]["memory"].removesuffix("Mi")) > (8 + 1) * 2000


def test_the_policy_server_gets_its_gpus_and_its_nodes():
    objects = render(*VALUES[1], "--set=policies.resources.limits.memory=9Gi")
    pod = objects["Deployment", "synthmill-policies"]["spec"]["template"]["spec"]
    assert pod["containers"][0]["resources"] == {"limits": {"memory": "9Gi", "nvidia.com/gpu": 1}}
    assert (pod["nodeSelector"], pod["runtimeClassName"]) == ({"gpu": "true"}, "nvidia")
    assert pod["tolerations"] == [{"key": "nvidia.com/gpu", "operator": "Exists"}]


def test_the_ingress_has_tls_and_leaves_out_what_needs_no_key():
    spec = render(*VALUES[1])["Ingress", "synthmill-api"]["spec"]
    assert [path["path"] for path in spec["rules"][0]["http"]["paths"]] == ["/", "/v1", "/web"]
    assert spec["tls"] == [{"hosts": ["synthmill.example.com"], "secretName": "synthmill-tls"}]


def test_the_dashboards_are_those_that_compose_has():
    shipped = render(*VALUES[1])["ConfigMap", "synthmill-dashboards"]["data"]
    files = (CHART / "monitoring/dashboards").iterdir()
    assert shipped == {f"synthmill-{file.name}": file.read_text() for file in files}


def test_long_names_fit_and_stay_apart():
    first, second = (set(render(*VALUES[1], release="a" * 52 + last)) for last in "bc")
    assert not first & second
    with pytest.raises(HelmError, match="no dot"):
        render(release="a.b")
    assert max(len(name) for kind, name in first if kind == "StatefulSet") <= 52
    assert max(len(name) for _, name in first) <= 63
