#!/usr/bin/env python3
"""How often `sonde trend check` catches a step, and how often noise fools it, in simulation."""

import pathlib
import subprocess

import harness

SERIES_A_NIGHT = 200
STEP_TRIALS = 4000
ODD_TRIALS = 20_000
REPEATS = {"runs": 5, "shared_noise": 0.02}
FIELDS = ("step", "spike", "mode", "runs", "shared_noise", "patience", "unconfirmed")


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--nights", type=int, default=2000, help=f"of {SERIES_A_NIGHT} flat series")
    parser.add_argument("--noise", type=float, default=0.03)
    parser.add_argument("--history", type=int, nargs="+", default=[15, 30, 60, 120])
    options = parser.parse_args()
    build = pathlib.Path(options.sonde).parent
    subprocess.run(
        ["cmake", "--build", build, "--target", "trend_simulation"],
        check=True,
        stdout=subprocess.DEVNULL,
    )

    def rate(trials: int, history: int, **scenario: float) -> float:
        numbers = (trials, history, options.noise, *(scenario.get(name, 0) for name in FIELDS))
        return float(subprocess.check_output([build / "trend_simulation", *map(str, numbers)]))

    def bad_nights(history: int, **scenario: float) -> str:
        flat = rate(options.nights * SERIES_A_NIGHT, history, **scenario)
        return f"{1 - (1 - flat) ** SERIES_A_NIGHT:.2%}"

    rows = []
    for history in options.history:
        odd = [rate(ODD_TRIALS, history, spike=0.5)]
        odd += [rate(ODD_TRIALS, history, mode=share) for share in (0.5, 0.2, 0.05)]
        rows.append(
            (
                history,
                f"{rate(STEP_TRIALS, history, step=0.1):.1%}",
                bad_nights(history),
                *(round(share * ODD_TRIALS) for share in odd),
            )
        )
    headings = ("Earlier commits", "10% steps caught", "Nights with a false alarm", "Spike")
    harness.print_table((*headings, "Two modes, 50%", "20%", "5%"), rows)

    print()
    harness.print_table(
        (
            "Earlier commits",
            "One run: 30% steps reported",
            "Five runs: 30% steps confirmed",
            "Five runs: nights with a false alarm",
        ),
        [
            (
                history,
                f"{rate(STEP_TRIALS, history, step=0.3, patience=1, unconfirmed=1):.1%}",
                f"{rate(STEP_TRIALS, history, step=0.3, patience=1, **REPEATS):.1%}",
                bad_nights(history, **REPEATS),
            )
            for history in options.history
        ],
    )


if __name__ == "__main__":
    main()
