#!/usr/bin/env python3
"""How often `sonde trend check` catches a step, and how often noise fools it, in simulation."""

import pathlib
import subprocess

import harness

SERIES_A_NIGHT = 200
STEP_TRIALS = 4000
ODD_TRIALS = 20_000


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

    def rate(
        trials: int, history: int, step: float = 0, spike: float = 0, mode: float = 0
    ) -> float:
        numbers = map(str, (trials, history, options.noise, step, spike, mode))
        return float(subprocess.check_output([build / "trend_simulation", *numbers]))

    rows = []
    for history in options.history:
        flat = rate(options.nights * SERIES_A_NIGHT, history)
        odd = [rate(ODD_TRIALS, history, spike=0.5)]
        odd += [rate(ODD_TRIALS, history, mode=share) for share in (0.5, 0.2, 0.05)]
        rows.append(
            (
                history,
                f"{rate(STEP_TRIALS, history, step=0.1):.1%}",
                f"{1 - (1 - flat) ** SERIES_A_NIGHT:.2%}",
                *(round(share * ODD_TRIALS) for share in odd),
            )
        )
    headings = ("Earlier commits", "10% steps caught", "Nights with a false alarm", "Spike")
    harness.print_table((*headings, "Two modes, 50%", "20%", "5%"), rows)


if __name__ == "__main__":
    main()
