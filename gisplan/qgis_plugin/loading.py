"""Bring a project that gisplan wrote into the one that is open: a group, and its print layouts."""

from __future__ import annotations

import re
import time
from pathlib import Path
from typing import Any
from uuid import uuid4
from zipfile import ZipFile

from processing.core.ProcessingResults import resultsList
from qgis import core
from qgis.PyQt.QtCore import QObject, pyqtSignal, pyqtSlot
from qgis.PyQt.QtXml import QDomDocument

MADE_FROM = "gisplan/project"  # a property of groups and layouts
LAYER_ID = re.compile(r"(?<=\w_gisplan_)(?=\d{3}[\"<])")


class Loader(QObject):
    """Loads in QGIS's main thread, even when a model asks from another."""

    requested = pyqtSignal(object, object, object, object)

    def __init__(self, iface: Any) -> None:
        super().__init__()
        self.iface = iface
        self.requested.connect(self.load)

    @pyqtSlot(object, object, object, object)  # type: ignore[untyped-decorator]
    def load(self, file: Path, package: Path, report: str | None, project: Any) -> None:
        """Results take the place of earlier ones in their folder. A district is only read again."""
        if report and self.iface:
            icon = core.QgsApplication.processingRegistry().providerById("gisplan").icon()
            resultsList.addResult(icon, f"gisplan: {Path(report).name}", time.localtime(), report)
        shown, is_result = layers_from(package, project), package.name == "results.gpkg"
        if shown and not is_result:
            for layer in shown:
                layer.reload()
                layer.triggerRepaint()
            return
        _remove(file, project)
        document, context = QDomDocument(), core.QgsReadWriteContext()
        # Every result has the same ids for its layers.
        document.setContent(LAYER_ID.sub(f"{uuid4().hex}_", project_text(file)))
        context.setPathResolver(core.QgsPathResolver(str(file)))
        root, is_first = document.documentElement(), not project.mapLayers()
        if is_first or not project.crs().isValid():
            crs = core.QgsCoordinateReferenceSystem()
            crs.readXml(root.firstChildElement("projectCrs"))
            project.setCrs(crs)
        for earlier in project.layerTreeRoot().findGroups():
            if is_result and str(earlier.customProperty(MADE_FROM)).endswith(file.name):
                earlier.setItemVisibilityChecked(False)  # or two plans would be drawn as one
                earlier.setExpanded(False)
        group = _add_layers(root, context, project)
        group.setCustomProperty(MADE_FROM, str(file))
        if is_result and file.parent.name != "OUTPUT":  # as QGIS calls every temporary folder
            group.setName(f"{group.name()} ({file.parent.name})")
        for element in _children(root.firstChildElement("Layouts")):
            _add_layout(element, document, context, project).setCustomProperty(MADE_FROM, str(file))
        times = root.firstChildElement("ProjectTimeSettings")
        if not times.isNull():
            project.timeSettings().readXml(times, context)
        if self.iface:
            self._show(root, project, is_first, timed=not times.isNull())

    def _show(self, root: Any, project: Any, zoom: bool, timed: bool) -> None:
        canvas = self.iface.mapCanvas()
        if zoom:
            extent = root.firstChildElement("mapcanvas").firstChildElement("extent")
            canvas.setExtent(core.QgsXmlUtils.readRectangle(extent))
        if timed:  # or every turn would be drawn at once
            times, clock = project.timeSettings(), canvas.temporalController()
            clock.setTemporalExtents(times.temporalRange())
            clock.setFrameDuration(core.QgsInterval(times.timeStep(), times.timeStepUnit()))
            clock.setNavigationMode(core.QgsTemporalNavigationObject.NavigationMode.Animated)
        canvas.refresh()


def project_text(file: Path) -> str:
    with ZipFile(file) as archive:
        return archive.read("project.qgs").decode()


def file_of(layer: Any) -> Path | None:
    parts = core.QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    return Path(parts["path"]).resolve() if parts.get("path") else None


def layers_from(file: Path, project: Any) -> list[Any]:
    layers = project.mapLayers().values() if project else ()
    return [layer for layer in layers if file_of(layer) == file.resolve()]


def _remove(file: Path, project: Any) -> None:
    """Take out what was loaded from that project before. Layers that the user put there stay."""
    for layout in project.layoutManager().printLayouts():
        if layout.customProperty(MADE_FROM) == str(file):
            project.layoutManager().removeLayout(layout)
    root = project.layerTreeRoot()
    for group in root.findGroups():
        if group.customProperty(MADE_FROM) == str(file):
            for node in group.findLayers():
                if "_gisplan_" in node.layerId():
                    layer_id = node.layerId()
                    node.parent().removeChildNode(node)
                    project.removeMapLayer(layer_id)
            if not group.findLayers():
                root.removeChildNode(group)


def _add_layers(root: Any, context: Any, project: Any) -> Any:
    for element in _children(root.firstChildElement("projectlayers")):
        is_raster = element.attribute("type") == "raster"
        layer = core.QgsRasterLayer() if is_raster else core.QgsVectorLayer()
        layer.readLayerXml(element, context)
        project.addMapLayer(layer, False)
    group = core.QgsLayerTreeGroup(root.attribute("projectname"))
    group.readChildrenFromXml(root.firstChildElement("layer-tree-group"), context)
    group.resolveReferences(project)
    group.setExpanded(False)  # the panel opens a group only when this changes
    project.layerTreeRoot().insertChildNode(0, group)
    group.setExpanded(True)
    return group


def _add_layout(element: Any, document: Any, context: Any, project: Any) -> Any:
    layout, manager = core.QgsPrintLayout(project), project.layoutManager()
    layout.readLayoutXml(element, document, context)
    name, number = layout.name(), 1
    while manager.layoutByName(layout.name()):
        number += 1
        layout.setName(f"{name} ({number})")
    manager.addLayout(layout)
    return layout


def _children(element: Any) -> list[Any]:
    nodes = element.childNodes()
    return [nodes.at(n).toElement() for n in range(nodes.count()) if nodes.at(n).isElement()]
