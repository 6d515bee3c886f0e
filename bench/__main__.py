import sys

from bench import (
    apply,
    batches,
    computed,
    converging,
    costs,
    exports,
    functional,
    guidance,
    lists,
    reshaping,
    service,
    shared,
    sketches,
    soak,
    sql_speed,
    sygus,
    tables,
    text,
)

BENCHMARKS = {
    "text": text.accuracy,
    "following": text.following,
    "controllers": text.controllers,
    "column": text.long_columns,
    "large": text.large_tasks,
    "converging": converging.converging,
    "lists": lists.by_length,
    "kernel": lists.kernel_against_evaluator,
    "pruning": lists.pruning_rules,
    "guidance": guidance.solved_against_time,
    "long": guidance.long_programs,
    "wide": guidance.long_lists,
    "ray": guidance.through_ray,
    "functional": functional.accuracy,
    "deduction": functional.deduction,
    "sygus": sygus.generated,
    "inverse": sygus.inverse,
    "proofs": sygus.proofs,
    "grammar": sygus.learned_grammar,
    "sketches": sketches.with_and_without,
    "constants": sketches.constant_holes,
    "apply": apply.against_polars,
    "fill": tables.fill,
    "keystroke": tables.keystroke,
    "computed": computed.computed,
    "exports": exports.coverage,
    "computed-exports": exports.computed_coverage,
    "export-speed": exports.speed,
    "sql-speed": sql_speed.against_hand_written,
    "reshape": reshaping.accuracy,
    "reshape-deduction": reshaping.deduction,
    "reshape-large": reshaping.large,
    "reshape-exports": reshaping.exports,
    "jobs": batches.two_jobs_against_one,
    "scaling": batches.ten_times_the_work,
    "start": batches.start_to_exit,
    "cluster": service.throughput,
    "large-job": service.ten_times_the_job,
    "interactive": service.interactive,
    "shared": shared.shared_search,
    "recovery": service.recovery,
    "cancel": service.cancel,
    "costs": costs.costs,
    "soak": soak.soak,
}

names = sys.argv[1:] or BENCHMARKS
if unknown := set(names) - set(BENCHMARKS):
    sys.exit(f"no benchmark {', '.join(unknown)}: choose from {', '.join(BENCHMARKS)}")
for name in names:
    print(f"\n{name}: {BENCHMARKS[name].__doc__}")
    for line in BENCHMARKS[name]():
        print(f"  {line}", flush=True)
