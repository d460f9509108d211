{% import "vector.xml" as vector %}
<!DOCTYPE qgis PUBLIC "http://mrcc.com/qgis.dtd" "SYSTEM">
<qgis version="3.22.0" styleCategories="Symbology|Labeling|Fields|Forms|Temporal"
    labelsEnabled="{{ 1 if layer.style.labels else 0 }}">
{{ vector.style(layer, words) }}
</qgis>
