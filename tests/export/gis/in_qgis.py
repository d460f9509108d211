"""Run by QGIS's own Python: open a project or a GeoPackage, and print what QGIS makes of it.

    in_qgis.py FILE [PICTURE_FOLDER FRAME...]

For a project, each frame of the temporal controller that is named is drawn to `frame_N.png`.
"""

import json
import sqlite3
import sys
from pathlib import Path

from qgis.core import (
    QgsApplication,
    QgsInterval,
    QgsMapRendererSequentialJob,
    QgsMapSettings,
    QgsProject,
    QgsRenderContext,
    QgsTemporalNavigationObject,
    QgsVectorLayer,
    QgsVectorLayerTemporalContext,
)
from qgis.PyQt.QtCore import QSize


def describe(layer):
    facts = {"name": layer.name(), "valid": layer.isValid(), "source": layer.source()}
    if not layer.isValid():
        return facts
    facts |= {
        "renderer": layer.renderer().type(),
        "crs": layer.crs().isValid(),
        "timed": layer.temporalProperties().isActive(),
    }
    if isinstance(layer, QgsVectorLayer):
        rules = (
            layer.renderer().rootRule().children() if facts["renderer"] == "RuleRenderer" else []
        )
        fields = set(layer.fields().names())
        facts["aliases"] = {field.name(): field.alias() for field in layer.fields()}
        facts["legend"] = [rule.label() for rule in rules]
        facts["symbols"] = len(layer.renderer().symbols(QgsRenderContext()))
        facts["broken_filters"] = [
            rule.filterExpression()
            for rule in rules
            if rule.filter()
            and (rule.filter().hasParserError() or rule.filter().referencedColumns() - fields)
        ]
    return facts


def turns_shown(layers, period):
    """The values of `turn` among the features that the temporal controller lets through."""
    turns = set()
    for layer in layers:
        if isinstance(layer, QgsVectorLayer) and "turn" in layer.fields().names():
            context = QgsVectorLayerTemporalContext()
            context.setLayer(layer)
            shown = layer.temporalProperties().createFilterString(context, period)
            turns |= {feature["turn"] for feature in layer.getFeatures(shown)}
    return sorted(turns)


def draw(project, layers, period, path):
    settings = QgsMapSettings()
    settings.setLayers(layers)
    settings.setDestinationCrs(project.crs())
    settings.setOutputSize(QSize(1200, 900))
    settings.setExtent(project.viewSettings().defaultViewExtent())
    settings.setIsTemporal(True)
    settings.setTemporalRange(period)
    job = QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    job.renderedImage().save(str(path))


def open_project(path, pictures=None, *frames):
    project = QgsProject.instance()
    assert project.read(path), project.error()
    time, root = project.timeSettings(), project.layerTreeRoot()
    controller = QgsTemporalNavigationObject()
    controller.setTemporalExtents(time.temporalRange())
    controller.setFrameDuration(QgsInterval(time.timeStep(), time.timeStepUnit()))
    visible, shown = root.checkedLayers(), {}
    for frame in frames:
        period = controller.dateTimeRangeForFrameNumber(int(frame))
        draw(project, visible, period, Path(pictures) / f"frame_{frame}.png")
        rasters = [layer for layer in visible if not isinstance(layer, QgsVectorLayer)]
        shown[frame] = {
            "turns": turns_shown(visible, period),
            "bands": [
                raster.renderer().band()
                for raster in rasters
                if raster.temporalProperties().isVisibleInTemporalRange(period)
            ],
        }
    return {
        "title": project.title(),
        "crs": project.crs().isValid(),
        "groups": [group.name() for group in root.findGroups()],
        "layers": [describe(node.layer()) for node in root.findLayers()],
        "frames": shown,
    }


def open_package(path):
    tables = sqlite3.connect(path).execute("SELECT table_name FROM gpkg_geometry_columns")
    return {"layers": [describe(QgsVectorLayer(f"{path}|layername={n}", n)) for (n,) in tables]}


if __name__ == "__main__":
    application = QgsApplication([], False)
    application.initQgis()
    warnings = []
    application.messageLog().messageReceived.connect(
        lambda text, _, level: level in (1, 2) and warnings.append(text)
    )
    opened = (
        open_project(*sys.argv[1:]) if sys.argv[1].endswith("qgz") else open_package(sys.argv[1])
    )
    print(json.dumps(opened | {"warnings": warnings}), flush=True)
    QgsProject.instance().clear()
    application.exitQgis()
