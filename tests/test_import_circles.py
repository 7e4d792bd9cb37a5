"""No module of the package imports itself by way of others, not even inside a function or only for its types."""

import ast
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "sensor"


def import_graph(package):
    """Maps each module's name to the modules of the package that it imports."""
    files = {".".join(path.relative_to(package.parent).with_suffix("").parts): path for path in package.rglob("*.py")}
    modules = {name.removesuffix(".__init__"): path for name, path in files.items()}
    graph = {name: set() for name in modules}
    for name, path in modules.items():
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                graph[name] |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                folders = path.relative_to(package.parent).parts[: -node.level] if node.level else ()
                source = ".".join(filter(None, (*folders, node.module)))
                members = (f"{source}.{alias.name}" for alias in node.names)
                graph[name] |= {member if member in modules else source for member in members}
    return {name: imported & modules.keys() for name, imported in graph.items()}


def circle_in(graph):
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return error.args[1][::-1]
    return []


def test_the_package_has_no_import_circle():
    graph = import_graph(PACKAGE)
    assert not (circle := circle_in(graph)), " imports ".join(circle)


def test_a_circle_is_found_through_every_kind_of_import(tmp_path):
    (package := tmp_path / "toy").mkdir()
    (package / "a.py").write_text("import os\nimport toy.b")
    (package / "b.py").write_text("def late():\n    from toy import c")
    (package / "c.py").write_text("if TYPE_CHECKING:\n    from toy.d import Thing")
    (package / "d.py").write_text("")
    assert circle_in(import_graph(package)) == []
    (package / "d.py").write_text("from . import a")
    assert set(circle_in(import_graph(package))) == {"toy.a", "toy.b", "toy.c", "toy.d"}
