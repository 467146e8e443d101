"""The batch command. Most tests run its tasks in this process, since a worker is slow to start."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import BrokenExecutor, Future
from contextlib import chdir, closing
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from made_up_days import DAYS, csv, prints, quotes_below
from page_driver import SERVE
from test_cli import tickbayes  # noqa: F401
from test_docs import blocks
from test_read import zipped

from tickbayes.dashboard.batch import day, read_batch, run_batch, runner
from tickbayes.dashboard.batch.day_files import DayFiles
from tickbayes.dashboard.batch.pool import LocalPool
from tickbayes.dashboard.batch.progress import open_progress
from tickbayes.dashboard.folder import Folder
from tickbayes.data import Source, TradeFile, read_calendar, read_rows, read_settings
from tickbayes.data.split import pieces_of
from tickbayes.filtering import InputError, compare

QUICK = """
market = { tick = 0.01, jumps = false, levels = 1 }
grid = { evidence = "sum", nodes_per_tick = 3 }
[priors]
sigma0 = { low = 0.01, high = 0.1, points = 3 }
rho = { low = 0.1, high = 0.3, points = 2 }
news = { low = 0, high = 3, points = 2 }
side = { low = 0, high = 1, points = 2 }
"""
CALENDAR = "time,event\n2024-03-08 08:30,Payrolls\n2024-03-11 08:10,=CPI\n2024-03-11 08:10,Fed\n"
BATCH = "batch in --config in/quick.toml --calendar in/calendar.csv --out in/days.csv"
FIGURES = [f"{kind}_M{k}" for kind in ("log_evidence", "probability") for k in range(1, 5)]


def fill(folder):
    (folder / "sub").mkdir(parents=True)
    both = prints(DAYS[:2], "AAA", minutes=40), prints(DAYS[1:], "-B", 50, minutes=45)
    (folder / "both.csv").write_bytes(csv(*both))
    (folder / "sub/CCC_2024-03-08.csv").write_bytes(csv(prints(DAYS[1:2], minutes=50).iloc[:, :2]))
    (folder / "bad_20240307.csv").write_text("time,price\n09:00,5\n09:01,five5\n")
    (folder / "quick.toml").write_text(QUICK)
    (folder / "calendar.csv").write_text(CALENDAR)
    for stray in ("README.txt", "LICENSE_vendor.txt", ".DS_Store", "~$book.xlsx", "plot.png"):
        (folder / stray).write_text("Not trades.")


def run_folder(**how):
    settings, calendar = read_settings("in/quick.toml"), read_calendar("in/calendar.csv")
    return run_batch(
        "in", "in/days.csv", settings, calendar, others=[Path("in/calendar.csv")], **how
    )


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """By two real workers."""
    with chdir(root := tmp_path_factory.mktemp("batch")):
        fill(root / "in")
        return root, run_folder(workers=2)


@pytest.fixture
def table(finished, tickbayes):
    """With a copy of its folder as the working one."""
    shutil.copytree(finished[0] / "in", "in")
    return finished[1]


class Here(LocalPool):
    """Runs each task at once. `fate` may raise, as if its worker had."""

    def __init__(self):
        self.room, self.threads, self.days, self.fate = 2, None, [], lambda name: None

    def submit(self, task, *arguments):
        future = Future()
        try:
            if task is day.run_day:
                self.days.append(name := arguments[3].name)
                self.fate(name)
            future.set_result(task(*arguments))
        except BrokenExecutor as error:
            future.set_exception(error)
        return future

    def close(self):
        pass


@pytest.fixture
def here(monkeypatch):
    pool = Here()
    monkeypatch.setattr(runner, "LocalPool", lambda workers: pool)
    return pool


def last_row_of_run(tickbayes, words):
    done = tickbayes(f"run {words} --out one.csv")
    assert done.status == 0
    status = "approximate" if "are approximate" in done.out else "ok"
    return pd.read_csv("one.csv").assign(status=status).iloc[-1]


def test_each_day_equals_run(tickbayes, table):
    assert table[["file", "symbol", "date", "news"]].to_numpy().tolist() == [
        ["in/bad_20240307.csv", "bad", DAYS[0], ""],
        ["in/both.csv", "-B", DAYS[1], "Payrolls"],
        ["in/both.csv", "-B", DAYS[2], "=CPI + Fed"],
        ["in/both.csv", "AAA", DAYS[0], ""],
        ["in/both.csv", "AAA", DAYS[1], "Payrolls"],
        ["in/sub/CCC_2024-03-08.csv", "CCC", DAYS[1], "Payrolls"],
    ]
    assert table["trades"][1:].tolist() == [45, 45, 40, 40, 50]
    for row in table[1:].itertuples():
        picks = f"--symbol={row.symbol} --from {row.date} --to {row.date}" * ("both" in row.file)
        news = "--calendar in/calendar.csv" * bool(row.news)
        last = last_row_of_run(tickbayes, f"{row.file} --config in/quick.toml {picks} {news}")
        assert last[FIGURES].tolist() == table.loc[row.Index, FIGURES].tolist()
        assert last["status"] == row.status


def test_the_file_holds_the_table_and_no_formula(table):
    pd.testing.assert_frame_equal(read_batch("in/days.csv"), table, check_exact=True)
    assert pd.read_csv("in/days.csv").loc[2, ["symbol", "news"]].tolist() == ["'-B", "'=CPI + Fed"]


def test_a_replay_ends_on_its_row(table):
    loaded, _ = DayFiles(Folder(Path())).load(table.loc[2].to_dict())
    last = compare(loaded.tape.trades, loaded.settings).to_frame().iloc[-1]
    assert last[FIGURES].tolist() == table.loc[2, FIGURES].tolist()


def test_only_what_changed_is_done_again(tickbayes, table, here):
    def redone(more=""):
        here.days.clear()
        done = tickbayes(f"{BATCH} {more}")
        assert "bad_20240307.csv (2024-03-07): line 3: price 'five5'" in done.status
        assert "2024-03-08 to 2024-03-11, which leaves 1 day outside" in done.out
        return len(here.days)

    before = Path("in/days.csv").read_bytes()
    os.utime("in/both.csv")
    assert redone() == 0 and Path("in/days.csv").read_bytes() == before
    Path("in/days.csv.progress").unlink()
    assert redone() == 5 and Path("in/days.csv").read_bytes() == before  # With no other process.
    single = Path("in/sub/CCC_2024-03-08.csv")
    single.write_text(single.read_text().replace("08:49", "08:50"))
    assert redone() == 1
    assert redone("--news-minutes 4") == 5
    Path("in/calendar.csv").write_text(CALENDAR.replace("08:30", "08:31"))
    assert redone() == 5


def test_a_day_whose_worker_dies_is_tried_alone(table, here):
    def die(name):
        if name.startswith("CCC") or len(here.days) == 1:
            raise BrokenExecutor

    Path("in/days.csv.progress").unlink()
    here.fate = die
    again = run_folder()
    assert again[:-1].equals(table[:-1]) and "worker died" in again["reason"].iloc[-1]
    here.fate = lambda name: None
    assert run_folder().equals(table) and len(here.days) == 5 + 2 + 1


def test_ctrl_c_leaves_what_is_finished(tickbayes, table, here):
    def interrupt(_):
        if len(here.days) == 3:
            raise KeyboardInterrupt

    Path("in/days.csv.progress").unlink()
    here.room, here.fate = 1, interrupt
    assert tickbayes(BATCH).status == 130
    assert read_batch("in/days.csv")["status"].tolist() == [
        *table["status"][:3],
        *["unfinished"] * 3,
    ]


def test_a_killed_batch_goes_on(table, here):
    Path("in/days.csv.progress").unlink()
    Path("in/days.csv").unlink()
    # The output is written after every day, and the second such writing is fatal.
    kill = """
from tickbayes.dashboard.batch import runner
write, runner._WRITING_SHARE = runner.write_table, float("inf")
def fatal(table, *more):
    if table["log_evidence_M1"].count() == 2:
        import os; os.kill(os.getpid(), 9)
    write(table, *more)
runner.write_table = fatal
from concurrent.futures import ThreadPoolExecutor
runner.LocalPool.submit = ThreadPoolExecutor(1).submit  # A thread has nothing to import.
"""
    command = [sys.executable, "-c", kill + SERVE[2], *BATCH.split(), "--workers", "1"]
    assert subprocess.run(command, capture_output=True, timeout=90).returncode == -signal.SIGKILL
    assert read_batch("in/days.csv")["log_evidence_M1"].count() == 1
    assert run_folder().equals(table) and len(here.days) == 3


def test_a_dead_worker_takes_only_its_own_task():
    with closing(LocalPool(2)) as pool:
        slow, fatal = pool.submit(time.sleep, 0.3), pool.submit(os._exit, 9)
        assert isinstance(fatal.exception(30), BrokenExecutor) and slow.result(30) is None
        again = [pool.submit(os.getpid) for _ in range(2)]
        assert len({os.getpid(), *(each.result(30) for each in again)}) == 3


@pytest.mark.parametrize(("workers", "threads"), [(1, None), (2, 1)])
def test_workers_do_not_compete_for_cores(table, here, monkeypatch, workers, threads):
    with closing(LocalPool(workers)) as pool:
        here.threads, asked = pool.threads, set()
    monkeypatch.setattr(day, "compare", lambda *_, threads: asked.add(threads))
    run_batch("in/sub", "b.csv")
    assert asked == {threads}


@pytest.mark.parametrize(
    ("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGKILL)]
)
def test_no_worker_outlives_its_parent(tmp_path, send, number):
    (script := tmp_path / "unguarded.py").write_text("""
import contextlib, os, signal, time
from tickbayes.dashboard.batch.pool import LocalPool
signal.signal(signal.SIGINT, signal.default_int_handler)
with contextlib.suppress(KeyboardInterrupt), contextlib.closing(LocalPool(1)) as pool:
    worker = pool.submit(os.getpid).result()
    busy = pool.submit(time.sleep, 60)
    print(worker, flush=True)
    busy.result()
""")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, script], start_new_session=True, **pipes) as parent:
        assert psutil.Process(int(parent.stdout.readline())).ppid() == parent.pid
        send(parent.pid, number)
        # The pipes close only when every process that inherited them has ended.
        assert parent.communicate(timeout=30)[1] == ""


# Two processes, for the cost of one start.
DASK_WORKERS = """
import asyncio, os, sys
from distributed import Worker
import tickbayes.dashboard.batch.day
async def work():
    async with Worker(sys.argv[1], nthreads=1, host="127.0.0.1", dashboard=False) as worker:
        await worker.finished()
os.fork()
asyncio.run(work())
"""


def test_a_dask_cluster_gives_the_same(table, tmp_path_factory):
    from distributed import LocalCluster

    Path("in/days.csv.progress").unlink()
    with LocalCluster(
        n_workers=0,
        host="127.0.0.1",
        scheduler_port=0,
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    ) as cluster:
        command = [sys.executable, "-c", DASK_WORKERS, cluster.scheduler_address]
        # The paths are relative, so workers that start in another folder cannot open them.
        elsewhere = tmp_path_factory.mktemp("elsewhere")
        with subprocess.Popen(command, cwd=elsewhere, start_new_session=True) as workers:
            try:
                cluster.wait_for_workers(2, timeout=90)
                assert run_folder(scheduler=cluster.scheduler_address).equals(table)
                assert cluster.scheduler.n_tasks >= 3 + 5
            finally:
                os.killpg(workers.pid, signal.SIGKILL)


def test_without_dask(tickbayes, table, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, "tickbayes.dashboard.batch.cluster", raising=False)
    assert "needs Dask" in tickbayes(f"{BATCH} --scheduler tcp://127.0.0.1:0").status


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("batch in --out in/both.csv", "not a batch's result"),
        ("batch in --calendar in/calendar.csv --out in/calendar.csv", "overwrite the calendar"),
        ("batch in --out noted.csv", "the column 'mine'"),
        ("batch in --out other.csv", "another program's"),
        ("batch nowhere --out x.csv", "no file or folder nowhere"),
        ("batch in/plot.png/ in/README.txt --out x.xlsx", "CSV or Parquet"),
        ("batch in/README.txt in/days.csv --out x.csv", "no trade files"),
        ("batch in --out x.csv --news noon-ish", "not a time"),
        (f"{BATCH} --event Payrols", "did you mean 'Payrolls'"),
        (f"{BATCH} --workers 2 --scheduler x", "not both"),
        ("batch in/both.csv --symbol Z --out x.csv", "no trades of the chosen symbol"),
    ],
)
def test_refusals_change_nothing(tickbayes, table, here, words, message):
    table.assign(mine="a note").to_csv("noted.csv", index=False)
    with closing(sqlite3.connect("other.csv.progress")) as other:
        other.execute("CREATE TABLE theirs (x)")
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    assert message in tickbayes(words).status
    assert all(path.read_bytes() == content for path, content in before.items())


def test_the_manuals_example_runs(table, here, capsys):
    Path("in/quick.toml").rename("paper.toml")
    Path("in/calendar.csv").rename("releases.csv")
    Path("in/sub").rename("trades")
    exec(blocks("batch.md", "python")[0], {})
    assert "Payrolls" in capsys.readouterr().out


def test_two_batches_cannot_share_an_output(table):
    with open_progress(Path("in/days.csv")), pytest.raises(InputError, match="another batch"):
        run_folder()


def test_news_applies_to_the_days_that_can_test_it(tickbayes, table, here):
    words = "in/both.csv --config in/quick.toml --symbol=-B"
    news = "--news", "08:20", "--news", f"{DAYS[2]} 08:05", "--news", "15:00"
    done = tickbayes(f"batch {words} --out b.parquet", *news)
    assert done.status == 0 and "On 2 days, news was left out" in done.out
    found = read_batch("b.parquet")
    assert found["notes"].str.contains("test the news '15:00'").all()
    for at, times in enumerate(["--news 08:20", "--news 08:20 --news 08:05"]):
        last = last_row_of_run(
            tickbayes, f"{words} --from {DAYS[at + 1]} --to {DAYS[at + 1]} {times}"
        )
        assert last[FIGURES].tolist() == found.loc[at, FIGURES].tolist()
    refusal = tickbayes(f"batch {words} --out b.csv --news 13:20Z").status
    assert "and 1 like it" in refusal and refusal.count("Answer with --zone") == 1


def test_a_kind_of_news_has_no_effect_on_a_day_without_it(tickbayes, table, here):
    with Path("in/quick.toml").open("a") as config:
        config.write('"news:Fed" = { low = 0, high = 3, points = 2 }')
    assert tickbayes(BATCH.replace("in ", "in/both.csv ", 1), "--factors", "news:Fed").status == 0
    found = read_batch("in/days.csv")
    differs = found["log_evidence_news:Fed"] != found["log_evidence_none"]
    assert differs.tolist() == [False, True, False, False]


def test_quotes_are_found_beside_their_trades(tickbayes, table, here):
    Path("x_trades.csv").write_bytes(csv(trades := prints(minutes=30)))
    Path("x_quotes.csv").write_bytes(quotes_below(trades))
    assert (
        tickbayes("batch x_quotes.csv x_trades.csv --config in/quick.toml --out b.csv").status == 0
    )
    last = last_row_of_run(tickbayes, "x_trades.csv --config in/quick.toml --quotes x_quotes.csv")
    assert (
        last["side"] == "buy"
        and [last[FIGURES].tolist()] == read_batch("b.csv")[FIGURES].to_numpy().tolist()
    )


HOURLY = pd.DataFrame({"time": pd.date_range("2024-03-07", periods=72, freq="h"), "price": 5.0})


@pytest.mark.parametrize(
    ("span", "counts"),
    [
        ({}, {"07": 24, "08": 24, "09": 24}),
        ({"start": "10:00", "end": "12:00"}, {"07": 2, "08": 2, "09": 2}),
        ({"start": "22:00"}, {"07": 2, "08": 2, "09": 2}),
        ({"start": "18:00", "end": "17:00"}, {"07": 17, "08": 23, "09": 23, "10": 6}),
        ({"start": "2024-03-08 20:00"}, {"08": 4, "09": 24}),
        ({"start": "2024-03-07", "end": "2024-03-08 03:00"}, {"07": 24, "08": 3}),
        ({"start": "2024-03-07 22:00", "end": "02:00"}, {"08": 4}),
        ({"start": "2025-01-01"}, {}),
    ],
)
def test_a_span_is_shared_out_among_the_days(span, counts):
    file = TradeFile(csv(HOURLY))
    days = {
        p.date[-2:]: read_rows(file, source=p.source).time for p in pieces_of(file, Source(**span))
    }
    assert {date: len(times) for date, times in days.items()} == counts
    if days:
        whole = read_rows(file, source=Source(**span)).time
        assert np.array_equal(np.concatenate(list(days.values())), whole)


def test_each_file_of_an_archive_is_a_day():
    file = TradeFile(zipped({f"{date}.csv": csv(prints([date])) for date in DAYS}))
    assert [(p.source.sheet, p.date) for p in pieces_of(file, Source())] == [
        (f"{date}.csv", date) for date in DAYS
    ]
