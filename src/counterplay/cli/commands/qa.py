"""`counterplay qa`: multi-hop questions."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from counterplay.cli.model_options import MODEL_NAMES, EmbedderOption, ModelOptions
from counterplay.cli.option_groups import with_option_groups
from counterplay.cli.output import JsonFlag, print_json, print_table, progress


class Extractor(StrEnum):
    MODEL = "model"
    MENTIONS = "mentions"


class Baseline(StrEnum):
    BM25 = "bm25"
    DENSE = "dense"


def register(app: typer.Typer) -> None:
    app.command()(qa)


@with_option_groups
def qa(
    *,
    file: Annotated[Path, typer.Argument(help="Questions in the format of HotpotQA or MuSiQue.")],
    brain: Annotated[str | None, typer.Option(help=MODEL_NAMES)] = None,
    retrieval_only: Annotated[
        bool, typer.Option("--retrieval-only", help="Only rank the paragraphs, with no language model.")
    ] = False,
    extract: Annotated[
        Extractor, typer.Option(help="What makes the graph: the brain, or shared names, which need no model.")
    ] = Extractor.MODEL,
    baseline: Annotated[
        Baseline | None, typer.Option(help="Answer from this method's paragraphs, not the graph's.")
    ] = None,
    paragraphs: Annotated[
        int | None,
        typer.Option(min=1, help="How many the brain reads. [default: 5; 3 a hop if sequence-to-sequence]"),
    ] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Take only the first so many questions.")] = None,
    log: Annotated[
        Path | None, typer.Option(help="Keep each result in this file, and resume from it.")
    ] = None,
    embedder: EmbedderOption = None,
    options: ModelOptions,
    as_json: JsonFlag = False,
) -> None:
    """Answer multi-hop questions from a graph memory.

    BM25 and dense retrieval are the baselines.

    Example: counterplay qa musique_ans_dev.jsonl --retrieval-only --limit 100
    """
    if retrieval_only == (brain is not None):
        raise typer.BadParameter("give either --brain, to answer the questions, or --retrieval-only")
    from counterplay.llm import open_model
    from counterplay.memory import ReplyError
    from counterplay.memory.qa import evaluate, read_questions, summarise

    encoder = options.open_embedder(embedder)
    questions = read_questions(file)[:limit]
    model = None if brain is None else open_model(brain, **options.model_keywords())
    with progress("Questions") as report:
        results = evaluate(
            questions,
            model,
            embedder=encoder,
            extract=extract.value,
            baseline=baseline.value if baseline else None,
            paragraphs=paragraphs,
            log=log,
            progress=report,
        )
    summary, name = summarise(results), model.name if model else None
    if as_json:
        details = [
            {"id": r.question.id, "answer": r.answer, "rankings": r.rankings, "faults": r.faults}
            for r in results
        ]
        print_json({"brain": name, "embedder": encoder.name, **summary, "results": details})
    else:
        _print_summary(summary, name)
    if failed := [result for result in results if result.faults]:
        raise ReplyError(
            f"{len(failed)} of {len(results)} questions failed, and are in no score. "
            f"The first is {failed[0].question.id}: {failed[0].faults[0]}"
        )


def _print_summary(summary: dict[str, Any], brain: str | None) -> None:
    print(
        f"Questions: {summary['questions']}, of which {summary['questions_with_support']} mark their support"
    )
    print_table(
        ["Method", "Recall at 2", "Recall at 5"],
        (
            [name, f"{summary['recall_at_2'][name]:.3f}", f"{at_5:.3f}"]
            for name, at_5 in summary["recall_at_5"].items()
        ),
    )
    if summary["em"] is not None:
        print(f"{brain}: EM {summary['em']:.3f}, F1 {summary['f1']:.3f} on {summary['questions_scored']}")
    if brain:
        print(f"Tokens: {summary['prompt_tokens']:,} in prompts, {summary['reply_tokens']:,} in replies")
