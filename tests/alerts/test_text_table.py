import pytest
from rich.console import Console

from bartizan.alerts.text_table import TextTable


@pytest.mark.parametrize("width", [20, 60, 200])
def test_no_figure_is_broken_or_cut_at_any_width(width):
    figures = [f"{90 + n}.25±0.07" for n in range(8)]
    console = Console(width=width)
    with console.capture() as captured:
        console.print(
            TextTable(["Name", *["A long title"] * 8], [["One row", *figures]]), crop=False
        )
    assert captured.get().splitlines()[-1].split() == ["One", "row", *figures]
