"""The Grafana dashboards. `make dashboards` writes them into the chart, for Compose too."""

from pathlib import Path

from grafana_foundation_sdk.builders import common, dashboard, prometheus, stat, timeseries
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models.common import DataSourceRef, TooltipDisplayMode
from grafana_foundation_sdk.models.dashboard import (
    DashboardCursorSync,
    DashboardLinkType,
    Threshold,
    ThresholdsMode,
    VariableRefresh,
)

FOLDER = Path(__file__).parent.parent / "helm/monitoring/dashboards"

_SOURCE = DataSourceRef("prometheus", "$source")
_WINDOW = "$__rate_interval"
_PER_SECOND, _SHARE = "cps", "percentunit"
_RAN, _SOLVED = 'status!="cancelled"', 'status="solved"'
_V1 = 'route=~"/v1/.*"'

Panel = stat.Panel | timeseries.Panel


def _metric(name: str, *conditions: str) -> str:
    return f"synthmill_{name}{{" + ", ".join(['job="$job"', *conditions]) + "}"


def _sum(by: str, query: str) -> str:
    return f"sum by ({by}) ({query})" if by else f"sum({query})"


def _rate(name: str, *conditions: str, by: str = "") -> str:
    return _sum(by, f"rate({_metric(name, *conditions)}[{_WINDOW}])")


def _total(name: str, *conditions: str, by: str = "") -> str:
    """Over the time that the dashboard shows."""
    return _sum(by, f"increase({_metric(name, *conditions)}[$__range])")


def _mean(histogram: str, *conditions: str, by: str) -> str:
    return " / ".join(_rate(f"{histogram}_{part}", *conditions, by=by) for part in ("sum", "count"))


def _quantiles(histogram: str, *conditions: str, by: str) -> dict[str, str]:
    buckets = _rate(f"{histogram}_bucket", *conditions, by=f"le, {by}")
    return {f"{_legend(by)} p{p}": f"histogram_quantile({p / 100}, {buckets})" for p in (50, 95)}


def _legend(labels: str) -> str:
    return " ".join("{{" + label + "}}" for label in labels.split(", "))


def _graph(title: str, meaning: str, unit: str, queries: dict[str, str]) -> Panel:
    """`queries` are by their legends."""
    panel = timeseries.Panel().title(title).description(meaning).unit(unit).min(0)
    panel.datasource(_SOURCE).span(8).height(8).fill_opacity(10)
    panel.legend(common.VizLegendOptions().show_legend(True))
    panel.tooltip(common.VizTooltipOptions().mode(TooltipDisplayMode.MULTI))
    for letter, (legend, query) in zip("ABCD", queries.items(), strict=False):
        panel.with_target(prometheus.Dataquery().ref_id(letter).expr(query).legend_format(legend))
    return panel.max(1) if unit == _SHARE else panel


def _number(title: str, unit: str, query: str, colour: str = "blue", **starts: float) -> Panel:
    """Its colour changes at each of `starts`."""
    steps = [Threshold(None, colour), *(Threshold(start, name) for name, start in starts.items())]
    panel = stat.Panel().title(title).unit(unit).decimals(1 if unit == _SHARE else 0)
    panel.datasource(_SOURCE).span(4).height(4).no_value("none")
    panel.reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
    panel.thresholds(dashboard.ThresholdsConfig().mode(ThresholdsMode.ABSOLUTE).steps(steps))
    return panel.with_target(prometheus.Dataquery().ref_id("A").expr(query).instant())


def _service() -> list[Panel]:
    apis, workers = _sum("", _metric("database_up")), _sum("", _metric("worker_ready"))
    server_errors = "http_requests_total", _V1, 'status=~"5.."'
    waiting, age = (f"max by (kind) ({_metric(f'queue_{n}')})" for n in ("tasks", "age_seconds"))
    return [
        _number("APIs ready", "short", f"{apis} or vector(0)", "red", green=1),
        _number("Workers ready", "short", f"{workers} or vector(0)", "red", green=1),
        _number("Tasks waiting", "short", _sum("", waiting)),
        _number("Oldest waiting job", "s", f"max({age})"),
        _number(
            "Failed tasks", "short", _total("tasks_total", 'status="failed"'), "green", red=0.5
        ),
        _number(
            "Server errors", "short", f"{_total(*server_errors)} or vector(0)", "green", red=0.5
        ),
        _graph(
            "Throughput",
            "Tasks that got their result.",
            _PER_SECOND,
            {_legend("status"): _rate("tasks_total", by="status")},
        ),
        _graph("Backlog", "Tasks that no worker holds.", "short", {_legend("kind"): waiting}),
        _graph(
            "Wait",
            "From a job's upload to each of its leases.",
            "s",
            _quantiles("queue_wait_seconds", by="kind"),
        ),
        _graph(
            "Requests",
            "By their HTTP status. Probes and scrapes are left out.",
            "reqps",
            {_legend("status"): _rate("http_requests_total", _V1, by="status")},
        ),
        _graph(
            "Latency",
            "To the last byte. A request for results may ask to wait for them.",
            "s",
            _quantiles("http_request_seconds", _V1, by="route"),
        ),
        _graph(
            "Errors",
            "Requests answered with a 5xx status, and tasks that kept crashing their process.",
            _PER_SECOND,
            {
                "requests": f"{_rate(*server_errors)} or vector(0)",
                "tasks": _rate("tasks_total", 'status="failed"'),
            },
        ),
        _graph(
            "Workers",
            "Those that reach the database.",
            "short",
            {"workers": f"{workers} or vector(0)", "APIs": f"{apis} or vector(0)"},
        ),
        _graph(
            "Search processes",
            "The interactive ones are the reserve for /v1/solve.",
            "short",
            {_legend("kind, state"): _sum("kind, state", _metric("processes"))},
        ),
        _graph(
            "Leases taken back",
            "Their holder died or froze. A worker that is asked to stop causes none.",
            _PER_SECOND,
            {_legend("of"): _rate("leases_taken_back_total", by="of")},
        ),
    ]


def _synthesis() -> list[Panel]:
    passed = "tests_total", 'outcome="passed"'
    solved, ran = ("tasks_total", _SOLVED), ("tasks_total", _RAN)
    unconvincing = "tasks_total", 'status="unconvincing"'
    domain = _legend("domain")
    return [
        _number("Tasks", "short", _total(*ran)),
        _number("Solve rate", _SHARE, f"{_total(*solved)} / ({_total(*ran)} > 0)"),
        _number("Tests", "short", _total("tests_total")),
        _number("Test accuracy", _SHARE, f"{_total(*passed)} / ({_total('tests_total')} > 0)"),
        _number("Shared searches", "short", _total("shared_searches_total")),
        _number(
            "Workers that reach the policy server",
            _SHARE,
            f"avg({_metric('policy_server_up')})",
            "red",
            green=1,
        ),
        _graph(
            "Solve rate",
            "Of the tasks that weren't cancelled. An invalid task may have no domain.",
            _SHARE,
            {domain: f"{_rate(*solved, by='domain')} / {_rate(*ran, by='domain')}"},
        ),
        _graph(
            "Unconvincing",
            "The share of tasks whose program most likely fits by coincidence. They aren't solved.",
            _SHARE,
            {domain: f"{_rate(*unconvincing, by='domain')} / {_rate(*ran, by='domain')}"},
        ),
        _graph(
            "Test accuracy",
            "On the rows that tasks give as tests, which no search sees.",
            _SHARE,
            {domain: f"{_rate(*passed, by='domain')} / {_rate('tests_total', by='domain')}"},
        ),
        _graph(
            "Time to solve",
            "A task's wall time, whether or not it was solved.",
            "s",
            _quantiles("task_seconds", by="domain"),
        ),
        _graph(
            "Nodes a second",
            "Counted when their task ends.",
            _PER_SECOND,
            {domain: _rate("nodes_total", by="domain")},
        ),
        _graph(
            "Shared searches",
            "Tasks that idle processes helped with.",
            _PER_SECOND,
            {domain: _rate("shared_searches_total", by="domain")},
        ),
        _graph(
            "Program cost",
            "The mean for the best programs. Costs of different domains don't compare.",
            "short",
            {domain: _mean("program_cost", by="domain")},
        ),
        _graph(
            "Policy latency",
            "A call of a network, in the process or with the round trip to the server.",
            "s",
            _quantiles("policy_seconds", by="model, where"),
        ),
        _graph(
            "Policy calls",
            "Where the networks run. Unless the server is forced, that is wherever is quicker.",
            _PER_SECOND,
            {"{{model}}, {{where}}": _rate("policy_seconds_count", by="model, where")},
        ),
        _graph(
            "Policy batch size",
            "The mean of the questions in a call, and in the server's batch that the call ran in.",
            "short",
            {
                "{{model}} call": _mean("policy_batch_size", by="model"),
                "{{model}} on the server": _mean("policy_server_batch_size", by="model"),
            },
        ),
        _graph(
            "Policy fallbacks",
            "Calls that ran in the process, in place of the policy server.",
            _PER_SECOND,
            {_legend("cause"): _rate("policy_fallbacks_total", by="cause")},
        ),
    ]


def render() -> dict[str, str]:
    """Each dashboard's JSON, by its file's name."""
    source = dashboard.DatasourceVariable("source").label("Prometheus").type("prometheus")
    job = dashboard.QueryVariable("job").label("Installation").datasource(_SOURCE)
    job.query("label_values(synthmill_tasks_total, job)")
    job.refresh(VariableRefresh.ON_TIME_RANGE_CHANGED)
    other = dashboard.DashboardLink("Synthmill").type(DashboardLinkType.DASHBOARDS)
    other.tags(["synthmill"]).include_vars(True).keep_time(True)
    files = {}
    for name, panels in {"service": _service(), "synthesis": _synthesis()}.items():
        board = dashboard.Dashboard(f"Synthmill {name}").uid(f"synthmill-{name}")
        board.tags(["synthmill"]).time("now-1h", "now").refresh("30s").link(other)
        board.tooltip(DashboardCursorSync.CROSSHAIR).with_variable(source).with_variable(job)
        for number, panel in enumerate(panels, 1):
            board.with_panel(panel.id(number))
        files[f"{name}.json"] = JSONEncoder(sort_keys=True, indent=1).encode(board.build()) + "\n"
    return files


if __name__ == "__main__":
    for name, text in render().items():
        (FOLDER / name).write_text(text)
