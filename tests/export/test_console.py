import io

from rich.table import Table

from gisplan.export.console import PlainConsole


def test_a_name_is_neither_markup_nor_a_command_to_the_terminal():
    name, console = "[red]Quai\x1b[2J\x9b1A :boat:", PlainConsole(io.StringIO())
    table = Table(name, title=name, box=None)
    table.add_row(name)
    console.print(name, table)
    assert console.file.getvalue().count("[red]Quai[2J1A :boat:") == 4
