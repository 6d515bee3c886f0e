"""Loads the models that some settings name, and puts a `Run` together from them."""

from contextlib import suppress
from functools import cache
from itertools import product
from typing import TYPE_CHECKING, Any

from synthmill.domains import DOMAINS
from synthmill.models import grammar
from synthmill.models.generator.files import find_generator
from synthmill.models.weights import BadWeights, find
from synthmill.search.core.domain import (
    BY_COST,
    NO_POLICY,
    UNGUIDED,
    Domain,
    PolicyFactory,
    RankerFactory,
)
from synthmill.search.core.networks import LEARNED_GRAMMAR, Model
from synthmill.search.core.solver import Run
from synthmill.search.core.task import Settings
from synthmill.search.pipeline.settings import resolve
from synthmill.search.program.errors import InvalidTask
from synthmill.workers.policies.model_clients import (
    CALLS,
    LocalClient,
    is_server_forced,
    model_client,
    policy_client,
)

if TYPE_CHECKING:  # Only a process that is given a library pays for its import.
    from synthmill.models.library.files import Library

_RECOGNITION = "recognition"  # Metrics give every library's network this name.


def start_run(
    settings: Settings, is_local: bool = False, library: "Library | None" = None, **more: Any
) -> Run:
    """The settings must be resolved. With `is_local`, no network is asked of a policy server.

    Raises InvalidTask if the settings name a library, and `library` is not that one.
    """
    is_local |= settings.max_work is not None  # A server's batches round the scores differently.

    clients: list[LocalClient] = []

    def load(model: Model | None, network: Any = None) -> Any:
        if model == LEARNED_GRAMMAR:
            return grammar.find(str(settings.domain)).policy
        if model and model.generates:
            from synthmill.models.generator.local import local_generator  # It is slow to import.

            return local_generator(model)
        if model:
            clients.append((LocalClient if is_local else model_client)(model, network))
        return model and clients[-1]

    policy, ranker = (each.make(settings, load(each.model)) for each in _factories(settings))
    if settings.library:
        if not library or library.version != settings.library:
            raise InvalidTask(f"the library {settings.library} is not at hand")
        network = library.network if settings.policy != NO_POLICY else None
        ask = load(Model(_RECOGNITION, library.version), network).ask if network else None
        policy = library.policy(with_network=bool(network), ask=ask)
    run = Run.start(settings, policy=policy, ranker=ranker, **more)
    for client in clients:
        client.budget = run.budget
    return run


def model_versions(settings: Settings) -> dict[str, str]:
    """By the names under which a result records them. Raises InvalidTask if one is unusable."""

    def version(model: Model) -> str:
        if model == LEARNED_GRAMMAR:
            return grammar.find(str(settings.domain)).version
        return (find_generator if model.generates else find)(model).card.version

    policy, ranker = _factories(settings)
    models = {"model": policy.model, "ranker_model": ranker.model}
    try:
        return {name: version(model) for name, model in models.items() if model}
    except BadWeights as error:
        raise InvalidTask(str(error)) from None


def warm_up(asked: Settings, compiles: bool = False) -> None:
    """Loads what takes long the first time, so that no task's time pays for it.

    Unless it `compiles`, it leaves out the code that a search loads for itself if it needs it.
    """
    with suppress(InvalidTask, BadWeights):  # Each task is told of these when it runs.
        domain = DOMAINS[str(asked.domain)]
        own = resolve(asked, domain)
        _warm_up(domain, own.strategy, own.policy, own.ranker, compiles)


def warm_up_all() -> None:
    for name in DOMAINS.built_in:
        for policy, strategy in product(
            [*DOMAINS[name].policies, NO_POLICY], DOMAINS[name].solvers
        ):
            warm_up(Settings(domain=name, policy=policy, strategy=strategy), compiles=True)


@cache
def _warm_up(domain: Domain, strategy: str, policy: str, ranker: str, compiles: bool) -> None:
    settings = resolve(Settings(strategy=strategy, policy=policy, ranker=ranker), domain)
    run = start_run(settings, is_local=True)
    if domain.warm_up:
        domain.warm_up(run)
    if domain.compile and compiles:
        domain.compile(run)
    if any(each.model not in (None, LEARNED_GRAMMAR) for each in _factories(settings)):
        if is_server_forced():
            policy_client()
        CALLS.clear()


def _factories(settings: Settings) -> tuple[PolicyFactory, RankerFactory]:
    domain = DOMAINS[str(settings.domain)]
    policy = domain.policies.get(str(settings.policy), UNGUIDED)
    return policy, domain.rankers.get(str(settings.ranker), BY_COST)
