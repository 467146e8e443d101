"""The command line. Each command imports what it needs when it runs, so that help is instant."""

import inspect
import os
import sys
from io import TextIOWrapper
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from .importing import importing

app = typer.Typer(
    help="Bayesian model selection for tick data, trade by trade. With no command: serve.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def main() -> None:
    if isinstance(sys.stdout, TextIOWrapper):  # An event's name may not fit the terminal's charset.
        sys.stdout.reconfigure(errors="backslashreplace")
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


def _named(name: str, help: str, metavar: str | None = None) -> Any:
    return typer.Option(name, help=help, metavar=metavar, show_default=False)


@app.callback(invoke_without_command=True)
def _serve_by_default(
    context: typer.Context,
    release: Annotated[bool, typer.Option("--version", help="Print the release and exit.")] = False,
) -> None:
    if release:
        from importlib.metadata import version

        print(f"tickbayes {version('tickbayes')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        serve()


@app.command()
def serve(
    port: Annotated[int, _option("The port to listen on.", "N", min=0, max=65535)] = 5006,
    address: Annotated[str, _option("The address to listen on.", "A")] = "127.0.0.1",
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Open no browser.")] = False,
    data: Annotated[
        Path | None,
        _option("A folder of trades and batch results.", "DIR", exists=True, file_okay=False),
    ] = None,
) -> None:
    """Start the replay dashboard. To require a password, set TICKBAYES_PASSWORD."""
    with importing():
        from .server import serve

    # Not an option, which every user of the machine could read in its list of processes.
    password = os.environ.get("TICKBAYES_PASSWORD")
    serve(port=port, address=address, open_browser=not no_browser, data=data, password=password)


@app.command()
def run(
    context: typer.Context,
    trades: Annotated[
        Path,
        typer.Argument(
            metavar="TRADES", help="A vendor's file or a plain table: CSV, xlsx, Parquet, gz, zip."
        ),
    ],
    config: Annotated[Path | None, _option("A settings file.", "FILE.toml")] = None,
    factors: Annotated[
        list[str] | None,
        _option(
            "Compare all subsets of these: columns, news, side, size, large_trade, wide_spread, "
            "opening, closing or news:KIND. Repeatable.",
            "A,B,C",
        ),
    ] = None,
    symbol: Annotated[str | None, _option("Which symbol, if there are several.", "NAME")] = None,
    start: Annotated[
        str | None, _named("--from", "Start at this date, time of day, or both.", "WHEN")
    ] = None,
    end: Annotated[
        str | None, _named("--to", "End with this date, or before this time.", "WHEN")
    ] = None,
    zone: Annotated[str | None, _named("--zone", "The clock's time zone.", "ZONE")] = None,
    date: Annotated[str | None, _option("The date, if the times have none.", "YYYY-MM-DD")] = None,
    day_first: Annotated[
        bool | None, _named("--day-first/--month-first", "How to read 01/02/2024.")
    ] = None,
    decimal_comma: Annotated[
        bool | None, _named("--decimal-comma/--decimal-point", "How to read 1,234.")
    ] = None,
    time_unit: Annotated[
        str | None, _option("Of times that are numbers.", "s|ms|us|ns|hhmmss|days")
    ] = None,
    sheet: Annotated[str | None, _option("Which sheet, or which file in a zip.", "NAME")] = None,
    layout: Annotated[str | None, _option("The vendor, if it is not recognised.", "NAME")] = None,
    column: Annotated[
        list[str] | None,
        _option("Which column is which, as in time=Stamp or price=3. Repeatable.", "ROLE=COLUMN"),
    ] = None,
    quotes: Annotated[Path | None, _option("Bids and asks, to find the sides.", "FILE")] = None,
    stale_seconds: Annotated[
        float | None, _option("A quote is stale after this long.  [default: 60]", "SECONDS")
    ] = None,
    session: Annotated[
        str | None, _option("The hours to keep: auto, all, or as in 09:30-16:00.", "HOURS")
    ] = None,
    without: Annotated[
        list[str] | None,
        _option(
            "Switch a rule off: zero-prices, corrections, session, conditions, wrong-units, "
            "outliers, quote-rule, tick-rule or trend-rule. Repeatable.",
            "RULE",
        ),
    ] = None,
    news: Annotated[
        list[str] | None,
        _option("When news came, as in 14:00 or '2013-10-09 18:00 UTC'. Repeatable.", "TIME"),
    ] = None,
    news_span: Annotated[
        list[str] | None, _option("A news period, as in 14:00..14:20. Repeatable.", "FROM..TO")
    ] = None,
    calendar: Annotated[
        Path | None, _option("Mark this calendar's events that fall on the trades.", "FILE")
    ] = None,
    event: Annotated[
        list[str] | None, _option("Only the events with this name. Repeatable.", "NAME")
    ] = None,
    calendar_zone: Annotated[
        str | None, _option("The calendar's time zone, if it gives none.", "ZONE")
    ] = None,
    calendar_day_first: Annotated[
        bool | None,
        _named("--calendar-day-first/--calendar-month-first", "How to read its 01/02/2024."),
    ] = None,
    news_minutes: Annotated[
        float | None, _option("How long each news period lasts.  [default: 5]", "MINUTES")
    ] = None,
    news_trades: Annotated[int | None, _option("Or for how many trades.", "N")] = None,
    out: Annotated[
        Path | None, _option("Write a row for each trade: .csv, .csv.gz or .parquet.", "FILE")
    ] = None,
    dropped: Annotated[
        Path | None, _option("Write the dropped prints, each with its line and rule.", "FILE")
    ] = None,
    figure: Annotated[
        Path | None, _option("Draw the probabilities, as .png, .svg or .pdf.", "FILE")
    ] = None,
    report: Annotated[
        Path | None, _option("Write a report that needs no other file.", "FILE.html")
    ] = None,
    releases: Annotated[
        Path | None, _option("Write a row for each news period, with its placebo rank.", "FILE")
    ] = None,
    save_settings: Annotated[
        Path | None,
        _option("Write the settings that repeat this run.  [default: beside --out]", "FILE"),
    ] = None,
) -> None:
    """Compare the candidate models on a file of trades."""
    with importing():
        from .run_file import Outputs, run_file
        from .run_options import Inputs

    inputs = Inputs(trades, config, quotes, calendar)
    run_file(inputs, context.params, Outputs(out, dropped, figure, save_settings, report, releases))


def _with_options_of_run(command: Any) -> Any:
    """Those from --config to --news-trades. Quotes belong to one file."""
    options = list(inspect.signature(run).parameters.values())
    names = [option.name for option in options]
    shared = options[names.index("config") : names.index("out")]
    *own, _ = inspect.signature(command).parameters.values()
    command.__signature__ = inspect.Signature([*own, *(o for o in shared if o.name != "quotes")])
    return command


@app.command()
@_with_options_of_run
def batch(
    context: typer.Context,
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE_OR_DIR", help="Trade files, or folders of them."),
    ],
    out: Annotated[Path, _option("Write a row for each day: .csv, .csv.gz or .parquet.", "FILE")],
    workers: Annotated[
        int | None, _option("Days at once.  [default: one for each core]", "N", min=1)
    ] = None,
    scheduler: Annotated[str | None, _option("Run on this Dask cluster.", "ADDRESS")] = None,
    **_: Any,
) -> None:
    """Compare the candidates on each symbol and day of many files. Run it again to go on."""
    with importing():
        from .batch.command import batch_files

    batch_files(files, out, workers, scheduler, context.params)


_TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".parquet", ".gz", ".zip")


class _SeveralValues(TyperCommand):
    """An option that can be repeated also takes several values, as in --series A B."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        lists = {name for p in self.params if getattr(p, "multiple", False) for name in p.opts}
        spread, option, files = [], None, []
        for word in args:
            if word.startswith("--") or word == "-h":
                option = word.partition("=")[0]
            elif option in lists and spread[-1] != option:
                if word.lower().endswith(_TABLES) or os.path.isfile(word):
                    files.append(len(spread))
                spread.append(option)
            spread.append(word)
        if files and not isinstance(self.make_parser(ctx).parse_args([*spread])[0]["file"], str):
            del spread[files[-1]]  # FILE came straight after such values, and is not one of them.
        return super().parse_args(ctx, spread)


@app.command(cls=_SeveralValues)
def drift(
    context: typer.Context,
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", help="A column for each series and covariate: CSV, xlsx, Parquet."
        ),
    ],
    time: Annotated[str, _option("Numbers, or dates, which become years.", "COL")],
    series: Annotated[list[str], _option("The series whose drift is to be explained.", "COL...")],
    covariates: Annotated[list[str], _option("What may drive the drift.", "COL...")],
    sigma: Annotated[
        float | None, _option("A constant diffusion.  [default: fitted, and chosen by BIC]", "S")
    ] = None,
    diffusion: Annotated[
        str | None, _option("Fit this law: constant, square-root, proportional or ckls.", "LAW")
    ] = None,
    prior_sd: Annotated[
        float | None, _option("N(0, S^2) on every xi and beta.  [default: free of units]", "S")
    ] = None,
    prior_centre: Annotated[
        str | None, _option("mle centres --prior-sd on the estimate, as the paper.", "zero|mle")
    ] = None,
    drift_width: Annotated[
        float | None, _option("The unit-free prior's drift, in standard errors.  [default: 3]", "W")
    ] = None,
    effect_width: Annotated[
        float | None, _option("Its covariates' width, times xi0's.  [default: 10]", "W")
    ] = None,
    inclusion: Annotated[
        float | None, _option("Each covariate's prior chance.  [default: 0.5]", "P")
    ] = None,
    forms: Annotated[
        list[str] | None,
        _option("The second factor: affine, constant, proportional.  [default: affine]", "FORM..."),
    ] = None,
    sets: Annotated[
        list[str] | None, _option("Only these, as in none z1 z1+z3.  [default: all]", "SET...")
    ] = None,
    most_covariates: Annotated[int | None, _option("The most that one set may have.", "N")] = None,
    lag: Annotated[
        list[str] | None,
        _option("Days until covariates are published, as in 30 or iip=42.", "[COL=]DAYS..."),
    ] = None,
    covariate_file: Annotated[
        Path | None, _option("Covariates with times of their own, such as months.", "FILE")
    ] = None,
    day_first: Annotated[
        bool | None, _named("--day-first/--month-first", "How to read 01/02/2024.")
    ] = None,
    decimal_comma: Annotated[
        bool | None, _named("--decimal-comma/--decimal-point", "How to read 1,234.")
    ] = None,
    sheet: Annotated[str | None, _option("Which sheet, or which file in a zip.", "NAME")] = None,
    out: Annotated[
        Path | None,
        _option("Write a row for each series and candidate: .csv, .csv.gz or .parquet.", "FILE"),
    ] = None,
    curves: Annotated[Path | None, _option("Write those rows through time.", "FILE")] = None,
    figure: Annotated[
        Path | None, _option("Draw the result, as .png, .svg or .pdf.", "FILE")
    ] = None,
    report: Annotated[
        Path | None, _option("Write a report that needs no other file.", "FILE.html")
    ] = None,
    show: Annotated[
        str | None, _option("The series to draw.  [default: the one with most covariates]", "COL")
    ] = None,
) -> None:
    """Find which covariates drive the drift of each series."""
    with importing():
        from .drift.command import drift_file

    drift_file(file, context.params, covariate_file, out, curves, figure, report)


@app.command()
def drift_study(
    study: Annotated[
        str, typer.Argument(metavar="STUDY", help="section-7.1, section-7.2 or convergence.")
    ],
    seed: Annotated[int, _option("The same seed gives the same figures.", "N")] = 1,
    replications: Annotated[int | None, _option("Of section-7.1.  [default: 1000]", "N")] = None,
    out: Annotated[Path | None, _option("Write the table.", "FILE")] = None,
    figure: Annotated[Path | None, _option("Draw convergence: .png, .svg or .pdf.", "FILE")] = None,
) -> None:
    """Repeat a study of the drift paper on simulated series."""
    with importing():
        from .drift.command import run_study

    run_study(study, seed, replications, out, figure)


@app.command()
def fetch(
    symbol: Annotated[str, typer.Argument(metavar="SYMBOL", help="Such as BTCUSDT.")],
    date: Annotated[str, typer.Argument(metavar="DATE", help="A past day in UTC: 2024-03-08.")],
    market: Annotated[str, _option("Futures are Binance's USD-M ones.", "spot|futures")] = "spot",
    archive: Annotated[
        str | None, _option("Another copy of the archive.  [env: TICKBAYES_ARCHIVE]", "URL")
    ] = None,
    cache: Annotated[
        Path | None, _option("Where days are kept.  [env: TICKBAYES_CACHE]", "DIR")
    ] = None,
) -> None:
    """Download a day of trades from Binance, and print its path."""
    with importing():
        from .fetch_file import fetch_file

    fetch_file(symbol, date, market, archive, cache)


@app.command()
def simulate(
    context: typer.Context,
    out: Annotated[Path, _option("Where to write them: .csv, .csv.gz or .parquet.", "FILE")],
    scenario: Annotated[
        str,
        typer.Argument(
            metavar="SCENARIO",
            help="figure-4.1, figure-4.2, nothing, factors, news-kinds, jumps, volatility, "
            "durations or your-own.",
        ),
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
    large_trade_effect: Annotated[float | None, _option("What a large trade adds.")] = None,
    wide_spread_effect: Annotated[float | None, _option("What a wide spread adds.")] = None,
    opening_effect: Annotated[float | None, _option("What a day's first minutes add.")] = None,
    closing_effect: Annotated[float | None, _option("What a day's last minutes add.")] = None,
    news_start: Annotated[int | None, _option("The first news trade, from 1.")] = None,
    news_trades: Annotated[int | None, _option("How many trades the news lasts.")] = None,
    news_periods: Annotated[int | None, _option("How many news periods of each kind.")] = None,
    news_kinds: Annotated[int | None, _option("With 2, the Fed and payrolls.", "1|2")] = None,
    fed_effect: Annotated[float | None, _option("What the Fed adds, if there are two.")] = None,
    buy_share: Annotated[float | None, _option("The chance that a trade is a buy.")] = None,
    durations: Annotated[str | None, _option("The waits' ACD law.", "exponential|weibull")] = None,
    mean_wait: Annotated[float | None, _option("Mean seconds between trades.")] = None,
    rate_ratio: Annotated[float | None, _option("How much faster each level trades.")] = None,
    days: Annotated[int | None, _option("How many days share the trades.")] = None,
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
    bursts: Annotated[bool | None, _named("--bursts/--no-bursts", "Hidden bursts.")] = None,
    burst_ratio: Annotated[float | None, _option("What a burst multiplies volatility by.")] = None,
    burst_on: Annotated[float | None, _option("The chance that a burst starts.")] = None,
    burst_off: Annotated[float | None, _option("The chance that a burst ends.")] = None,
    uneven: Annotated[bool | None, _named("--uneven/--even", "The value's clock.")] = None,
    idle_chance: Annotated[float | None, _option("The chance that an uneven clock rests.")] = None,
) -> None:
    """Write simulated trades. Options change the scenario's own values."""
    with importing():
        from ..data import Simulation
        from .simulate_file import simulate_file

    given = {name: context.params[name] for name in Simulation.model_fields}
    changes = {name: value for name, value in given.items() if value is not None}
    simulate_file(scenario, changes, out, save_settings)
