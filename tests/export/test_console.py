import io

import pytest

from gisplan.export.console import PlainConsole, WholeWordTable


def test_a_name_is_neither_markup_nor_a_command_to_the_terminal():
    name, console = "[red]Quai\x1b[2J\x9b1A :boat:", PlainConsole(io.StringIO())
    table = WholeWordTable(name, title=name, box=None)
    table.add_row(name)
    console.print(name, table)
    assert console.file.getvalue().count("[red]Quai[2J1A :boat:") == 4


@pytest.mark.parametrize("width", [45, 50, 80])
def test_a_narrow_table_cuts_no_heading_and_no_name(width):
    heads = "Bairro", "Sem andar superior", "Bloqueadas", "Hexágonos inundados"
    row, console = ("Cidade Universitária", "17.110", "0", "12"), PlainConsole(io.StringIO())
    table, console.width = WholeWordTable(*heads, box=None), width
    table.add_row(*row)
    console.print(table)
    assert sorted(console.file.getvalue().split()) == sorted(" ".join(heads + row).split())
