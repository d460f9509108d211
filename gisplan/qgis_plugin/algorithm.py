"""One gisplan command as a Processing algorithm."""

from __future__ import annotations

import json
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from qgis import core
from qgis.core import QgsProcessingAlgorithm, QgsProcessingException

from .loading import Loader, project_text
from .parameters import (
    LAYER_KINDS,
    Values,
    advanced,
    district_in,
    is_file,
    make_parameter,
    refuse_unsaved_edits,
)
from .program import find_program, run_program

SETTINGS_LABEL = "Settings for inputs, one a line, as in sites::capacity=PLACES or dem=glo30"


class Algorithm(QgsProcessingAlgorithm):
    def __init__(self, command: dict[str, Any], maker: str, loader: Loader) -> None:
        super().__init__()
        self.command, self.maker, self.loader = command, maker, loader
        self.to_load: tuple[Path, Path, str | None] | None = None

    def createInstance(self) -> Algorithm:
        return Algorithm(self.command, self.maker, self.loader)

    def name(self) -> str:
        return str(self.command["name"])

    def displayName(self) -> str:
        return self.name().capitalize()

    def shortDescription(self) -> str:
        return escape(self.command["help"][0])

    def shortHelpString(self) -> str:
        return "\n".join(map(escape, self.command["help"]))

    def icon(self) -> Any:
        return self.provider().icon() if self.provider() else super().icon()

    def initAlgorithm(self, _configuration: Any = None) -> None:
        for option in self.command["options"]:
            self.addParameter(make_parameter(option))
        settings = core.QgsProcessingParameterString("SETTINGS", SETTINGS_LABEL, None, True, True)
        self.addParameter(advanced(settings))
        self.addParameter(core.QgsProcessingParameterBoolean("LOAD", "Load the results", True))
        # Batch mode in QGIS 3.22 fails on an output that is declared as HTML.
        self.addOutput(core.QgsProcessingOutputFile("REPORT", "Report"))
        self.addOutput(core.QgsProcessingOutputFile("PROJECT", "QGIS project"))
        self.addOutput(core.QgsProcessingOutputFile("SUMMARY", "Summary, as a JSON file"))
        for name in self.command["layers"]:
            self.addOutput(core.QgsProcessingOutputVectorLayer(name.upper(), name.capitalize()))

    def checkParameterValues(self, parameters: dict[str, Any], context: Any) -> tuple[bool, str]:
        """gisplan reads folders, tables and files with settings that QGIS cannot open."""
        of_layers = {o["name"] for o in self.command["options"] if o["kind"] in LAYER_KINDS}
        for parameter in self.parameterDefinitions():
            name = parameter.name()
            value = parameters.get(name, parameter.defaultValue())
            values = value if isinstance(value, list) else [value]
            if name in of_layers and values and all(is_file(each, context) for each in values):
                continue
            if not parameter.checkValueIsAcceptable(value, context):
                return False, f"This is missing or cannot be used: {parameter.description()}"
        return True, ""

    def processAlgorithm(
        self, parameters: dict[str, Any], context: Any, feedback: Any
    ) -> dict[str, Any]:
        program = find_program(self.maker)
        with TemporaryDirectory() as scratch:
            values = Values(self, parameters, context, Path(scratch))
            typed = {option["name"]: values.of(option) for option in self.command["options"]}
            self._add_settings(typed, self.parameterAsString(parameters, "SETTINGS", context))
            command = [program, self.name(), "--json", *self._arguments(typed, context.project())]
            feedback.pushCommandInfo(" ".join(command))
            try:
                summary = run_program(command, feedback)
            except QgsProcessingException as error:
                raise QgsProcessingException(_in_our_terms(str(error), values)) from None
        if summary is None:
            return {}
        _tell(summary, feedback)
        outputs, package = self._outputs(Path(typed["OUTPUT"][0]), summary)
        if outputs["PROJECT"] and self.parameterAsBoolean(parameters, "LOAD", context):
            self.to_load = Path(outputs["PROJECT"]), package, outputs["REPORT"]
        return outputs

    def postProcessAlgorithm(self, context: Any, _feedback: Any) -> dict[str, Any]:
        if self.to_load and context.project():
            self.loader.requested.emit(*self.to_load, context.project())
        return {}

    def _add_settings(self, typed: dict[str, list[str]], settings: str) -> None:
        for line in filter(None, map(str.strip, settings.splitlines())):
            named = line.split("=")[0].split("::")[0]
            name, rest = named.strip(" -").replace("-", "_").upper(), line[len(named) :]
            if name in typed and rest.startswith("="):
                typed[name] = [rest[1:].strip()]
            elif typed.get(name) and rest:
                typed[name] = [value + rest for value in typed[name]]
            else:
                raise QgsProcessingException(
                    f"The setting {line} is for no input that was given. {SETTINGS_LABEL}."
                )

    def _arguments(self, typed: dict[str, list[str]], project: Any) -> list[str]:
        """Joined by = or after --, no value can be taken for an option."""
        flags, positional = [], []
        for option in self.command["options"]:
            flag, kind, values = option["flag"], option["kind"], typed[option["name"]]
            if kind in ("district", "new_district"):
                values = values or [district_in(project)]
                refuse_unsaved_edits(values[0], project)
            if flag:
                flags += [flag if kind == "bool" else f"{flag}={value}" for value in values]
            else:
                positional += values
        return [*flags, "--", *positional]

    def _outputs(self, output: Path, summary: dict[str, Any]) -> tuple[dict[str, Any], Path]:
        """The algorithm's outputs, and the GeoPackage that was written."""
        if "files" in summary:
            files = {name: Path(path).resolve() for name, path in summary["files"].items()}
            output = package = files["district"]
            project, pages = files["project"], [files["map"]]
            summary_file = Path(core.QgsProcessingUtils.generateTempFilename("summary.json"))
            summary_file.write_text(json.dumps(summary), "utf-8")
        else:
            output = output.resolve()
            package, project = output / "results.gpkg", output / "project.qgz"
            summary_file = output / "summary.json"
            pages = [
                *output.glob("report.html"),
                *output.glob("index.html"),
                *output.glob("*.html"),
            ]
        text = project_text(project) if project.exists() else ""
        outputs = {
            "OUTPUT": str(output),
            "REPORT": str(pages[0]) if pages else None,
            "PROJECT": str(project) if text else None,
            "SUMMARY": str(summary_file),
        }
        for name in self.command["layers"]:
            source = f"|layername={name}"
            outputs[name.upper()] = f"{package}{source}" if f"{source}<" in text else None
        return outputs, package


def _tell(summary: dict[str, Any], feedback: Any) -> None:
    """The answer, then how the inputs were read and what was assumed."""
    for key in ("headline", "findings", "read", "main_assumptions"):
        lines = summary.get(key) or []
        for line in [lines] if isinstance(lines, str) else lines:
            feedback.pushInfo(line)
    feedback.setProgress(100)


def _in_our_terms(said: str, values: Values) -> str:
    """A message that names layers and not their copies, and says where settings go."""
    for path, name in values.layer_names.items():
        said = said.replace(f"{path}::", f"{Path(path).parent.name.lower()}::").replace(path, name)
    hint = "\nIn QGIS, type what has :: under Advanced Parameters > Settings for inputs."
    return said + hint * ("::" in said)
