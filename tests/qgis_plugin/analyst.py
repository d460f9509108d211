"""Run by QGIS's own Python: an analyst's day with the plugin. It prints what they saw, as JSON.

    analyst.py FOLDER

The folder has `plugin.zip`, a town's sources and `day.json`, which says what to draw.
"""

import json
import sys
from pathlib import Path
from zipfile import ZipFile

from qgis import core, utils

STORM = {"LEVEL": "3.2", "STORMS": 1, "WORKERS": 1}


class Feedback(core.QgsProcessingFeedback):
    def __init__(self, cancel_at=None):
        super().__init__()
        self.steps, self.cancel_at = [], cancel_at

    def setProgressText(self, text):
        self.steps.append(text)
        if text == self.cancel_at:
            self.cancel()


def install(folder):
    with ZipFile(folder / "plugin.zip") as archive:
        archive.extractall(folder / "plugins")
    sys.path.append(str(folder / "plugins"))
    utils.plugin_paths = [str(folder / "plugins")]
    utils.updateAvailablePlugins()
    [name] = utils.available_plugins
    assert utils.loadPlugin(name)
    assert utils.startProcessingPlugin(name)


def use_program(path):
    from processing.core.ProcessingConfig import ProcessingConfig

    ProcessingConfig.setSettingValue("GISPLAN_PROGRAM", str(path))


def run(algorithm, feedback=None, **parameters):
    """Its outputs, or the message that it failed with."""
    import processing

    name = f"gisplan:{algorithm}" if isinstance(algorithm, str) else algorithm
    try:
        return processing.run(name, parameters, feedback=feedback or Feedback())
    except core.QgsProcessingException as error:
        return str(error)


def summary(outputs):
    assert isinstance(outputs, dict), outputs
    return json.loads(Path(outputs["SUMMARY"]).read_text("utf-8"))


def layer_named(name):
    """The district's, which is the lowest of that name."""
    nodes = core.QgsProject.instance().layerTreeRoot().findLayers()
    return next(node.layer() for node in reversed(nodes) if node.name() == name)


def new_feature(layer, wkt, **values):
    """As the digitising tools make one: with the form's defaults."""
    shape = core.QgsGeometry.fromWkt(wkt)
    cells = {layer.fields().indexOf(name): value for name, value in values.items()}
    return core.QgsVectorLayerUtils.createFeature(layer, shape, cells)


def refused(layer, **values):
    """The fields that the form would not accept."""
    feature, fields = new_feature(layer, "", **values), layer.fields()
    check = core.QgsVectorLayerUtils.validateAttribute
    return [fields[n].name() for n in range(len(fields)) if not check(layer, feature, n)[0]]


def draw(layer, wkt, **values):
    assert layer.isEditable() or layer.startEditing()
    assert not refused(layer, **values)
    assert layer.addFeature(new_feature(layer, wkt, **values))


def save(layer):
    assert layer.commitChanges(), layer.commitErrors()


def scratch_layer(name, shape, fields, *rows):
    """Its features are left in the edit buffer."""
    layer = core.QgsVectorLayer(f"{shape}?crs=EPSG:4326&{fields}", name, "memory")
    core.QgsProject.instance().addMapLayer(layer)
    for wkt, values in rows:
        draw(layer, wkt, **values)
    return layer


def choices(layer, field):
    entries = layer.editorWidgetSetup(layer.fields().indexOf(field)).config()["map"]
    return {label: value for entry in entries for label, value in entry.items()}


def as_model(name, **parameters):
    model = core.QgsProcessingModelAlgorithm("Model", "Tests")
    step = core.QgsProcessingModelChildAlgorithm(f"gisplan:{name}")
    step.setChildId("step")
    static = core.QgsProcessingModelChildParameterSource.fromStaticValue
    for key, value in parameters.items():
        step.addParameterSources(key, [static(value)])
    model.addChildAlgorithm(step)
    return model


def export_atlas(layout, folder):
    """Each page's name and texts. Its picture is saved as `page_NAME.png`."""
    atlas, pages = layout.atlas(), {}
    atlas.beginRender()
    for number in range(atlas.count()):
        atlas.seekTo(number)
        name, settings = atlas.nameForPage(number), core.QgsLayoutExporter.ImageExportSettings()
        settings.dpi = 100
        core.QgsLayoutExporter(layout).exportToImage(str(folder / f"page_{name}.png"), settings)
        pages[name] = [layout.itemById(each).currentText() for each in ("title", "text")]
    atlas.endRender()
    return pages


def build(folder, day):
    fields = "field=fid:string&field=kind:string&field=name:string&field=capacity:integer"
    hall = {"fid": "x", "kind": "shelter", "name": "Hall [% 1 %]", "capacity": 5000}
    sites = scratch_layer("-x; $(touch pwned) 'é'", "Point", fields, (day["low"], hall))
    dem = core.QgsRasterLayer(str(folder / "elevation.tif"), "Heights")
    inputs = {"OSM": str(folder / "streets.osm"), "POPULATION": str(folder / "population.csv")}
    inputs |= {"DEM": [dem], "SITES": sites, "OFFLINE": True}
    return inputs | {"OUTPUT": str(folder / "sea & town.gpkg")}


def look_at_forms(project):
    sites, lines = layer_named("Sites"), layer_named("Defences")
    points, by_name = (
        layer_named("Corrections at a point"),
        layer_named("Corrections by name or id"),
    )
    pumps = layer_named("Candidate pumps and shelters")
    vectors = [each for each in project.mapLayers().values() if each.providerType() == "ogr"]
    return {
        "invalid": [each.name() for each in project.mapLayers().values() if not each.isValid()],
        "editable": sorted(
            {e.source().split("=")[1].split("|")[0] for e in vectors if not e.readOnly()}
        ),
        "kinds": choices(lines, "kind"),
        "fabrics": choices(points, "fabric"),
        "label": lines.attributeDisplayName(lines.fields().indexOf("crest_m")),
        "refused": [
            refused(sites, capacity=-5),
            refused(sites, capacity=2.5),
            refused(sites, kind="castle"),
            refused(lines),
            refused(lines, height_m=300),
            refused(layer_named("Pumps, gates and breaches"), kind="pump"),
            refused(points),
            refused(points, must_leave_share=40),
            refused(by_name, street="Main Avenue", fabric="towers"),
            refused(pumps, kind="shelter"),
        ],
    }


def edit_district(day):
    sites = layer_named("Sites")
    sites.startEditing()
    [hall] = sites.getFeatures("\"kind\" = 'shelter'")
    assert sites.changeGeometry(hall.id(), core.QgsGeometry.fromWkt(day["high"]))
    unsaved = run("assess", OUTPUT="TEMPORARY_OUTPUT", **STORM)
    save(sites)
    for name, wkt, values in (
        ("Defences", day["dike"], {"name": "Sea dike", "crest_m": 4}),
        ("Pumps, gates and breaches", day["low"], {"kind": "pump", "flow_m3_s": 0.1}),
        ("Corrections at a point", day["street"], {"structure": "underpass"}),
        ("Candidate pumps and shelters", day["high"], {"flow_m3_s": 2, "cost": 1000}),
    ):
        draw(layer_named(name), wkt, **values)
        save(layer_named(name))
    return unsaved


def arguments_given(folder, day):
    """What each algorithm passes to a program that only reports its arguments."""
    use_program(folder / "echo")
    area = scratch_layer("Area", "Polygon", "field=name:string", (day["area"], {"name": "A"}))
    town = {"DISTRICT": "-town", "OUTPUT": "out"}
    given = {
        "build": {"BBOX": "0,111319.5,0,111325.2 [EPSG:3857]", "OUTPUT": "town.gpkg"}
        | {"SETTINGS": "dem=glo30\nosm::crs=4326", "OSM": "a.pbf"},
        "run": town | {"NO_MAPS": True, "GATHERING": False, "FAIL": "A@5\nB", "PLAYER": "oracle"},
        "brief": town | {"STORM": "90-140mm/3h", "PLAN": "plan", "SEED": 2**40, "START": ""},
        "invest": town | {"BUDGET": 20, "CLIMATE": 12.5, "DEPTH": str(folder)},
        "verify": {"RESULT": "flood", "OBSERVED": area, "WITHIN": area, "OUTPUT": "out"},
    }
    return {name: run(name, **values) for name, values in given.items()}


def work(folder):
    project, seen = core.QgsProject.instance(), {}
    day = json.loads((folder / "day.json").read_text("utf-8"))
    provider = core.QgsApplication.processingRegistry().providerById("gisplan")
    seen["algorithms"] = sorted(each.name() for each in provider.algorithms())
    inputs = build(folder, day)
    use_program(folder / "absent")
    seen["not_found"] = run("build", **inputs)
    use_program(folder / "gisplan")
    seen["bad_input"] = run("build", **inputs, SETTINGS="sites::capacity=beds")
    seen["built"] = summary(run("build", **inputs))
    seen["forms"] = look_at_forms(project)

    stopped = Feedback(cancel_at="Writing the report")
    run("assess", stopped, OUTPUT=str(folder / "cancelled"), **STORM)
    seen["steps"] = stopped.steps
    before = run("assess", OUTPUT=str(folder / "before"), **STORM)
    seen["before"], seen["zones"] = summary(before), len(core.QgsVectorLayer(before["ZONES"]))
    seen["unsaved"] = edit_district(day)
    seen["model"] = run(as_model("assess", OUTPUT=str(folder / "after"), **STORM))
    seen["model"] = seen["model"] if isinstance(seen["model"], str) else "ran"

    groups = project.layerTreeRoot().findGroups()
    seen["groups"] = [group.name() for group in groups]
    seen["shown"] = [node.name() for node in groups[0].findLayers() if node.isVisible()]
    seen["results_editable"] = groups[0].findLayers()[1].layer().startEditing()
    seen["rasters"] = [
        node.name() for node in groups[0].findLayers() if node.layer().providerType() == "gdal"
    ]
    seen["atlas"] = export_atlas(project.layoutManager().printLayouts()[-1], folder)

    seen["rebuilt"] = summary(run("build", **inputs))
    draw(layer_named("Sites"), day["street"], kind="depot", name="After the rebuild")
    save(layer_named("Sites"))
    seen["groups_after_rebuild"] = len(project.layerTreeRoot().findGroups())
    seen["arguments"] = arguments_given(folder, day)
    return seen


if __name__ == "__main__":
    application = core.QgsApplication([], False)
    application.initQgis()
    sys.path.append(str(Path(core.QgsApplication.pkgDataPath()) / "python" / "plugins"))
    from processing.core.Processing import Processing

    Processing.initialize()
    install(Path(sys.argv[1]))
    print(json.dumps(work(Path(sys.argv[1]))), flush=True)
    core.QgsProject.instance().clear()
