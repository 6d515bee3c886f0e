"""The commands that train and serve models. Each imports its optional extra only when called."""

import os
import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlsplit

import msgspec
import typer

from synthmill.domains import DOMAINS
from synthmill.models import grammar
from synthmill.models.weights import GRAMMAR, NETWORKS, BadWeights, built_in_models, find
from synthmill.search.core.networks import GENERATOR
from synthmill.search.core.task import Timeout
from synthmill.search.program.errors import InvalidTask
from synthmill.services.cli.flags import LOOPBACK, LogLevel, check, notify, refuse, setting
from synthmill.services.files.task_file import STANDARD_STREAM, numbered_lines, open_tasks
from synthmill.services.files.tokens import is_loopback
from synthmill.workers.policies import tokens
from synthmill.workers.policies.model_clients import Routing
from synthmill.workers.policies.placement import CannotServe, Placement

if TYPE_CHECKING:
    from synthmill.models.library.files import Library

app = typer.Typer()
_NAMES = " or ".join([*NETWORKS, GRAMMAR, GENERATOR])
_MINUTES = 20
_TOKEN_ADVICE = "such as the output of `openssl rand -hex 32`"

Models = Annotated[
    Path | None,
    setting("models", "A folder from `synthmill train`.", show_default="the shipped models"),
]
LibraryFolder = Annotated[
    Path | None,
    setting("library", "A folder from `synthmill learn`.", metavar="DIR", show_default="none"),
]
PolicyUrl = Annotated[
    str | None, setting("policy-url", "The URL of `synthmill policies`.", show_default="none")
]
PolicyPatience = Annotated[float, setting("policy-patience", "Seconds to wait for that server.")]
PolicyRouting = Annotated[
    Routing,
    setting("policy-routing", "Run each network where it is quicker, or on that server."),
]


@app.command()
def train(
    model: Annotated[str, typer.Argument(help=f"{_NAMES}.")],
    results: Annotated[
        Path | None, typer.Argument(help="For a grammar: results to learn from, or - for stdin.")
    ] = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The folder to save the model under.")
    ] = Path("synthmill-models"),
    seed: Annotated[int, typer.Option(help="Seeds weights and data.", min=0, max=2**32)] = 0,
    steps: Annotated[
        int | None,
        typer.Option(help="Steps to train.", min=1, max=10**7, show_default="the model's"),
    ] = None,
    domain: Annotated[
        str | None, typer.Option(help="For a generator: the plug-in whose programs it writes.")
    ] = None,
    minutes: Annotated[
        float | None,
        typer.Option(
            help="For a generator: how long to train in all, in place of --steps.",
            show_default=str(_MINUTES),
        ),
    ] = None,
) -> None:
    """Train a network on data that it generates, or a grammar on solved tasks."""
    if model not in (GRAMMAR, GENERATOR) and model not in built_in_models():
        refuse(f"there is no model {model!r}: use {_NAMES}")
    if (model == GRAMMAR) != (results is not None):
        refuse("a grammar takes a file of results, and a network takes none")
    if (model == GENERATOR) != (domain is not None) or (minutes is not None and not domain):
        refuse("a generator needs --domain, and no other model takes that or --minutes")
    if domain is not None:
        _train_generator(domain, output, seed, steps, minutes)
        return
    if results:
        _train_grammar(results, output)
        return
    with _requiring("train", "torch", "onnx", "faker"):
        from synthmill.models.making import make

        card = make(built_in_models()[model], output, seed, steps)
    print(msgspec.json.format(msgspec.json.encode(card).decode()))
    notify(f"to use these weights, set SYNTHMILL_MODELS={output.resolve()}")


def _train_generator(
    domain: str, folder: Path, seed: int, steps: int | None, minutes: float | None
) -> None:
    from synthmill.services.python.languages import language_named

    if minutes is not None and (steps or not 0 < minutes < 10**6):
        refuse("--minutes must be above 0, and can't go with --steps")
    with _requiring("train", "torch", "onnx"):
        try:
            language = language_named(domain)
        except InvalidTask as error:
            refuse(str(error))
        except ValueError:
            refuse(f"a generator is for a plug-in's `Language`, and none is named {domain!r}")
        from synthmill.models.generator.training import train_generator

        try:
            card = train_generator(language, folder, seed, steps, minutes or _MINUTES)
        except InvalidTask as error:
            refuse(str(error))
    print(msgspec.json.format(msgspec.json.encode(card).decode()))
    notify(f"to use it, add --strategy beam --models {shlex.quote(str(folder))}")


def _train_grammar(results: Path, folder: Path) -> None:
    name = "standard input" if results == STANDARD_STREAM else results
    try:
        with open_tasks(results) as file:
            grammars = grammar.fit(numbered_lines(file, sys.maxsize - 2))
        for each in grammars:
            notify(f"{grammar.save(each, folder)}: from {each.programs:,} programs")
    except BadWeights as error:
        refuse(f"{name}: {error}")
    except OSError as error:
        refuse(str(error))
    notify(f"to use it, add --policy {GRAMMAR} --models {shlex.quote(str(folder))}")


@app.command()
def policies(
    # The host and the port have variables of their own, so that those of the API don't apply here.
    host: Annotated[
        str, setting("host", f"A host other than loopback needs {tokens.VARIABLE}.", "POLICY_")
    ] = LOOPBACK,
    port: Annotated[
        int, setting("port", "0 picks a free port.", "POLICY_", min=0, max=65535)
    ] = 8010,
    replicas: Annotated[int, setting("replicas", "Processes that run the models.", min=1)] = 1,
    gpu_share: Annotated[
        float | None,
        setting("gpu-share", "GPUs for each replica.", min=0, max=1, show_default="an even share"),
    ] = None,
    ray_address: Annotated[
        str | None, setting("ray-address", "A Ray cluster to join.", show_default="start one")
    ] = None,
    models: Models = None,
    library: Annotated[
        list[Path] | None,
        setting(
            "library",
            "Serve this library's network too. May be repeated.",
            "POLICY_",
            metavar="DIR",
        ),
    ] = None,
    log_level: LogLevel = "info",
) -> None:
    """Serve the networks to search workers, on Ray Serve."""
    choose_networks(models)
    _check_token()
    if not (is_loopback(host) or tokens.policy_token()):
        refuse(
            f"on {host!r}, which is not loopback, the policy server needs a token: set "
            f"{tokens.VARIABLE} here and for its workers, {_TOKEN_ADVICE}"
        )
    recognizers = {}
    for folder in library or ():
        learned = _load_library(folder)
        if not learned.network:
            refuse(f"the library in {folder} has no network to serve")
        recognizers[learned.version] = learned.network
    with _requiring("policies", "ray", "torch", "faker"):
        from synthmill.workers.policies.server import run_policy_server

        try:
            run_policy_server(
                host, port, Placement(replicas, gpu_share, ray_address), recognizers, log_level
            )
        except CannotServe as error:
            refuse(f"the policy server can't run: {error}")


def choose_networks(
    models: Path | None, url: str | None = None, patience: float = 1, routing: Routing = "quicker"
) -> None:
    """Checks the model settings, and puts them in the variables that search processes read."""
    check("policy_patience", patience, Timeout)
    if url and not _is_http(url):
        refuse("--policy-url or SYNTHMILL_POLICY_URL must look like http://127.0.0.1:8010")
    if url:
        _check_token()
    elif routing == "server":
        refuse("--policy-routing server needs --policy-url or SYNTHMILL_POLICY_URL")
    os.environ.update(
        SYNTHMILL_MODELS=str(models.resolve()) if models else "",
        SYNTHMILL_POLICY_URL=url or "",
        SYNTHMILL_POLICY_PATIENCE=str(patience),
        SYNTHMILL_POLICY_ROUTING=routing,
    )
    try:
        for model in built_in_models().values() if models else ():
            find(model)
    except BadWeights as error:
        refuse(str(error))


def read_library(
    folder: Path | None,
    domain: str | None,
    stop: str | None,
    policy: str | None,
    is_local: bool = True,
) -> "Library | None":
    """Says so if the command's other flags leave the library unused."""
    if not folder:
        return None
    library = _load_library(folder)
    if is_local and library.domain not in DOMAINS:
        refuse(f"the library in {folder} is for {library.domain}: install that plug-in")
    if domain not in (None, library.domain):
        notify(f"the library is for {library.domain}, so {domain} tasks run without it")
    elif stop == "optimal" or policy == GRAMMAR:
        flag = "--stop optimal" if stop == "optimal" else f"--policy {GRAMMAR}"
        notify(f"under {flag}, tasks run without the library")
    elif library.network and library.network.is_stale:
        notify("the library's network is for another release, so it isn't used: learn it again")
    return library


def _load_library(folder: Path) -> "Library":
    from synthmill.models.library import files  # NumPy is slow to import.

    try:
        return files.load(folder)
    except files.BadLibrary as error:
        refuse(str(error))


def _check_token() -> None:
    token = tokens.policy_token()
    if token and not re.fullmatch(r"[!-~]{16,1024}", token):
        refuse(
            f"{tokens.VARIABLE} must be 16 to 1,024 ASCII characters with no space, {_TOKEN_ADVICE}"
        )


def _is_http(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


@contextmanager
def _requiring(extra: str, *modules: str) -> Iterator[None]:
    """Refuses the command if the extra's modules are missing, or if weights can't be used."""
    if not all(map(find_spec, modules)):
        refuse(f"this command needs an extra: run pip install '.[{extra}]' in Synthmill's folder")
    try:
        yield
    except (BadWeights, OSError) as error:
        refuse(str(error))
