"""The example in docs/sql.md runs."""

import re

from conftest import ROOT
from support.sql_trace import small_trace


def test_the_language_example(sonde):
    sql = re.search("```sql\n(.*?)```", (ROOT / "docs" / "sql.md").read_text(), re.DOTALL)[1]
    trace = sonde.write("small.pftrace", small_trace())
    assert sonde.query(trace, sql.replace("Choreographer*", "frame")) == [(0, 0.0009)]
