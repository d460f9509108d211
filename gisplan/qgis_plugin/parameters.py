"""A command's options as Processing parameters, and their values as its arguments.

An option is an entry of `commands.json`. Its `kind` is a type, or what gisplan calls `Takes`.
"""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any, Dict

from qgis import core
from qgis.core import NULL, QgsProcessingException, QgsProcessingUtils

from .loading import file_of, layers_from

Option = Dict[str, Any]

Source = core.QgsProcessing.SourceType
Flag = core.QgsProcessingParameterDefinition.Flag
LAYER_KINDS = ("vector", "polygons", "vectors", "raster", "layer")
DEGREES = "EPSG:4326"


def make_parameter(option: Option) -> Any:
    kind, head = option["kind"], (option["name"], option["label"])
    if kind == "new_district":
        return core.QgsProcessingParameterFileDestination(*head, "GeoPackage (*.gpkg)")
    if kind == "new_folder":
        return core.QgsProcessingParameterFolderDestination(*head)
    parameter = _input(option, head)
    parameter.setDefaultValue(option["default"])
    parameter.setHelp(option["help"])
    if not option["required"] and kind != "bool":
        parameter.setFlags(parameter.flags() | Flag.FlagOptional)
    return advanced(parameter) if option["advanced"] else parameter


def advanced(parameter: Any) -> Any:
    parameter.setFlags(parameter.flags() | Flag.FlagAdvanced)
    return parameter


def _input(option: Option, head: tuple[str, str]) -> Any:
    kind = option["kind"]
    file, number = core.QgsProcessingParameterFile, core.QgsProcessingParameterNumber
    source, several = (
        core.QgsProcessingParameterFeatureSource,
        core.QgsProcessingParameterMultipleLayers,
    )
    if option["choices"]:
        return core.QgsProcessingParameterEnum(*head, option["choices"], usesStaticStrings=True)
    kinds = {
        "bool": lambda: core.QgsProcessingParameterBoolean(*head),
        "int": lambda: number(*head, number.Type.Integer),
        "float": lambda: number(*head, number.Type.Double),
        "str": lambda: core.QgsProcessingParameterString(*head, multiLine=option["repeats"]),
        "file": lambda: file(*head),
        "district": lambda: file(*head, fileFilter="GeoPackage (*.gpkg);;All files (*)"),
        "result": lambda: file(*head, file.Behavior.Folder),
        "extent": lambda: core.QgsProcessingParameterExtent(*head),
        "vector": lambda: source(*head, [Source.TypeVector]),
        "polygons": lambda: source(*head, [Source.TypeVectorPolygon]),
        "vectors": lambda: several(*head, Source.TypeVectorAnyGeometry),
        "raster": lambda: several(*head, Source.TypeRaster),
        "layer": lambda: core.QgsProcessingParameterMapLayer(*head),
    }
    return kinds[kind]()


def is_blank(value: Any) -> bool:
    return value is None or (not isinstance(value, core.QgsMapLayer) and value in ("", [], NULL))


def is_file(value: Any, context: Any) -> bool:
    """Whether it is the path of something that is not open in QGIS, which gisplan reads itself."""
    if not isinstance(value, str) or "|" in value or "?" in value:
        return False
    is_open = QgsProcessingUtils.mapLayerFromString(value, context, False) is not None
    return not is_open and Path(value.split("::")[0]).exists()


class Values:
    """The values of one run of an algorithm. Layers are written to files in `scratch`."""

    def __init__(self, algorithm: Any, given: dict[str, Any], context: Any, scratch: Path) -> None:
        self.algorithm, self.given, self.context, self.scratch = algorithm, given, context, scratch
        self.layer_names: dict[str, str] = {}  # by the file that stands for them

    def of(self, option: Option) -> list[str]:
        """What to type for an option: nothing, one value, or several if it repeats."""
        algorithm, kind = self.algorithm, option["kind"]
        value: Any = self.given.get(option["name"])
        asked = self.given, option["name"], self.context
        if kind in ("new_district", "new_folder"):
            return [algorithm.parameterAsFileOutput(*asked)]
        if is_blank(value):
            return []
        if kind in LAYER_KINDS:
            return self._files(option, value if isinstance(value, list) else [value])
        if kind == "bool":
            return [""] * algorithm.parameterAsBoolean(*asked)
        if kind == "extent":
            box = algorithm.parameterAsExtent(*asked, core.QgsCoordinateReferenceSystem(DEGREES))
            return [f"{box.xMinimum()},{box.yMinimum()},{box.xMaximum()},{box.yMaximum()}"]
        if kind == "int" and not isinstance(value, core.QgsProperty):
            return [str(int(value))]
        if option["choices"] and isinstance(value, int):
            return [option["choices"][value]]
        text = algorithm.parameterAsString(*asked)
        return [line for line in text.splitlines() if line.strip()] if option["repeats"] else [text]

    def _files(self, option: Option, values: list[Any]) -> list[str]:
        if all(is_file(value, self.context) for value in values) and (
            len(values) == 1 or option["repeats"]
        ):
            return values
        folder = self.scratch / option["name"]
        folder.mkdir()
        layers = [self._layer(option, value) for value in values]
        if isinstance(layers[0], core.QgsRasterLayer):
            return [self._raster(each, folder / f"{n}.tif") for n, each in enumerate(layers)]
        return [self._vectors(layers, folder)]

    def _layer(self, option: Option, value: Any) -> Any:
        """A raster layer, or the features of a vector layer as QGIS shows them."""
        layer = None
        if option["kind"] in ("raster", "layer"):
            by_name = isinstance(value, str)
            layer = QgsProcessingUtils.mapLayerFromString(value, self.context) if by_name else value
        if not isinstance(layer, core.QgsRasterLayer):
            layer = QgsProcessingUtils.variantToSource(layer or value, self.context)
        if layer is None:
            raise QgsProcessingException(f"QGIS cannot open {value} for {option['flag']}.")
        return layer

    def _raster(self, layer: Any, copy: Path) -> str:
        source, provider = layer.source(), layer.dataProvider()
        if layer.providerType() == "gdal" and Path(source).is_file():
            crs = layer.crs()
            assigned = crs.isValid() and crs != provider.crs()
            return f"{source}::crs={crs.authid() or crs.toWkt()}" if assigned else str(source)
        if not layer.width():
            raise QgsProcessingException(
                f"{layer.name()} is a web map, which has no cells of its own. Give a raster file."
            )
        pipe = core.QgsRasterPipe()
        pipe.set(provider.clone())
        size = layer.width(), layer.height(), layer.extent(), layer.crs()
        writer = core.QgsRasterFileWriter(str(copy))
        outcome = writer.writeRaster(pipe, *size, self.context.transformContext())
        if outcome != core.QgsRasterFileWriter.WriterError.NoError:
            raise QgsProcessingException(f"QGIS could not copy {layer.name()} to {copy}.")
        self.layer_names[str(copy)] = layer.name()
        return str(copy)

    def _vectors(self, sources: list[Any], folder: Path) -> str:
        """One file, so that unsaved edits, filters, selections and joined fields all count."""
        names = [source.sourceName() for source in sources]
        is_table = sources[0].wkbType() == core.QgsWkbTypes.Type.NoGeometry
        stem = re.sub(r"\W+", "_", names[0])[:40].strip("_") or "layer"
        path = str(folder / f"{stem}.{'csv' if is_table else 'gpkg'}")
        self.layer_names[path] = ", ".join(names)
        Writer = core.QgsVectorFileWriter
        options = Writer.SaveVectorOptions()
        options.driverName, options.fileEncoding = "CSV" if is_table else "GPKG", "UTF-8"
        # A GeoPackage would take a field called fid or geom for its own.
        options.layerOptions = [] if is_table else ["FID=gisplan_fid", "GEOMETRY_NAME=gisplan_geom"]
        unchecked = core.QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks
        for number, source in enumerate(sources, 1):
            options.layerName = f"layer_{number}"
            shape = source.fields(), source.wkbType(), source.sourceCrs()
            writer = Writer.create(path, *shape, self.context.transformContext(), options)
            features = source.getFeatures(core.QgsFeatureRequest(), unchecked)
            if not writer.addFeatures(features) or writer.errorMessage():
                raise QgsProcessingException(
                    f"QGIS could not copy {source.sourceName()}: {writer.errorMessage()}"
                )
            del writer  # which closes the file
            options.actionOnExistingFile = Writer.ActionOnExistingFile.CreateOrOverwriteLayer
        return path


def district_in(project: Any) -> str:
    """The file of the one district that is open."""
    layers = project.mapLayers().values() if project else ()
    files = {file_of(layer) for layer in layers if "|layername=corrections" in layer.source()}
    if len(files) != 1:
        cause = "Several districts are" if files else "No district is"
        raise QgsProcessingException(f"{cause} open in QGIS. Choose a district's .gpkg file.")
    return str(files.pop())


def refuse_unsaved_edits(district: str, project: Any) -> None:
    """gisplan reads the file, so it would answer for the district as it was before them."""
    layers = layers_from(Path(district), project)
    unsaved = [each.name() for each in layers if each.isEditable() and each.isModified()]
    if unsaved:
        raise QgsProcessingException(
            f"The district has edits that are not saved, in: {', '.join(unsaved)}. "
            "Save them (Layer > Save Layer Edits) or discard them, and run this again."
        )
