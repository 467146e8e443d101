"""The command line. Each command imports what it needs when it runs, so that help is instant."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

app = typer.Typer(
    help="Bayesian model selection for tick data, trade by trade. With no command: serve.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def main() -> None:
    try:
        app(prog_name="tickbayes")
    except KeyboardInterrupt:
        sys.exit(130)
    except MemoryError:
        sys.exit("Error: there is not enough memory; use fewer trades or a smaller grid")
    except ValueError as error:
        from ..filtering import InputError

        if not isinstance(error, InputError):
            raise
        sys.exit(f"Error: {error}")


def _option(help: str, metavar: str | None = None, **more: Any) -> Any:
    return typer.Option(help=help, metavar=metavar, **more)


@app.callback(invoke_without_command=True)
def _serve_by_default(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        serve()


@app.command()
def serve(
    port: Annotated[int, _option("The port to listen on.", "N", min=0, max=65535)] = 5006,
    address: Annotated[str, _option("The address to listen on.", "A")] = "127.0.0.1",
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Open no browser.")] = False,
    data: Annotated[
        Path | None,
        _option("A folder of trade files for the page.", "DIR", exists=True, file_okay=False),
    ] = None,
) -> None:
    """Start the replay dashboard."""
    from .server import serve

    serve(port=port, address=address, open_browser=not no_browser, data=data)


@app.command()
def run(
    trades: Annotated[
        Path,
        typer.Argument(
            metavar="TRADES", help="A CSV file, gzipped or not: time, price, and side if known."
        ),
    ],
    config: Annotated[Path | None, _option("A settings file.", "FILE.toml")] = None,
    news: Annotated[
        list[str] | None,
        _option("When news came, as in 14:00 or '2013-10-09 18:00 UTC'. Repeatable.", "TIME"),
    ] = None,
    news_minutes: Annotated[
        float | None, _option("How long each news period lasts.  [default: 5]", "MINUTES")
    ] = None,
    out: Annotated[
        Path | None, _option("Write a row for each trade, as .csv or .csv.gz.", "FILE")
    ] = None,
    figure: Annotated[
        Path | None, _option("Draw the probabilities, as .png, .svg or .pdf.", "FILE")
    ] = None,
    save_settings: Annotated[
        Path | None,
        _option("Write the settings that repeat this run.  [default: beside --out]", "FILE"),
    ] = None,
) -> None:
    """Compare the candidate models on a file of trades."""
    from .run_file import Outputs, run_file

    run_file(trades, config, news or [], news_minutes, Outputs(out, figure, save_settings))


@app.command()
def simulate(
    context: typer.Context,
    out: Annotated[Path, _option("Where to write the trades, as .csv or .csv.gz.", "FILE")],
    scenario: Annotated[
        str,
        typer.Argument(metavar="[SCENARIO]", help="figure-4.1, figure-4.2, nothing or your-own."),
    ] = "your-own",
    save_settings: Annotated[
        Path | None, _option("Write the scenario's settings, for run --config.", "FILE")
    ] = None,
    model: Annotated[str | None, _option("The true model.", "M1|M2|M3|M4")] = None,
    trades: Annotated[int | None, _option("How many trades.")] = None,
    seed: Annotated[int | None, _option("The same seed gives the same trades.")] = None,
    start_price: Annotated[float | None, _option("The value at the first trade.")] = None,
    mu: Annotated[float | None, _option("Drift, per year of 252 x 6.5 hours.")] = None,
    sigma0: Annotated[float | None, _option("Volatility, per year of 252 x 6.5 hours.")] = None,
    news_effect: Annotated[float | None, _option("What news adds, times sigma0.")] = None,
    side_effect: Annotated[float | None, _option("What a buy adds, times sigma0.")] = None,
    news_start: Annotated[int | None, _option("The first news trade, from 1.")] = None,
    news_trades: Annotated[int | None, _option("How many trades the news lasts.")] = None,
    buy_share: Annotated[float | None, _option("The chance that a trade is a buy.")] = None,
    durations: Annotated[str | None, _option("The waits' ACD law.", "exponential|weibull")] = None,
    mean_wait: Annotated[float | None, _option("Mean seconds between trades.")] = None,
    tick: Annotated[float | None, _option("The smallest step in price.")] = None,
    rho: Annotated[float | None, _option("The chance that noise moves a price.")] = None,
    cluster_step: Annotated[int | None, _option("Prices cluster every so many ticks.")] = None,
    cluster_odd: Annotated[float | None, _option("The chance to go to an odd multiple.")] = None,
    cluster_even: Annotated[float | None, _option("The chance to go to an even multiple.")] = None,
    jump_chance: Annotated[float | None, _option("The chance of a jump at each trade.")] = None,
    jump_ticks: Annotated[float | None, _option("A jump's mean size, in ticks.")] = None,
    levels: Annotated[int | None, _option("How many hidden levels of volatility.")] = None,
    level_ratio: Annotated[float | None, _option("The ratio of neighbouring levels.")] = None,
    level_up: Annotated[float | None, _option("The chance to go up a level.")] = None,
    level_down: Annotated[float | None, _option("The chance to go down a level.")] = None,
) -> None:
    """Write simulated trades. Options change the scenario's own values."""
    from ..data import Simulation
    from .simulate_file import simulate_file

    given = {name: context.params[name] for name in Simulation.model_fields}
    changes = {name: value for name, value in given.items() if value is not None}
    simulate_file(scenario, changes, out, save_settings)
