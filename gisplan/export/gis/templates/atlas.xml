{# An A4 print layout with a page for each feature of a layer. Sizes are in millimetres. #}

{% macro item(type, id, x, y, width, height) -%}
type="{{ type }}" id="{{ id }}" uuid="{gisplan-{{ id }}}" position="{{ x }},{{ y }},mm"
size="{{ width }},{{ height }},mm" referencePoint="0" visibility="1" opacity="1" zValue="{{ y + 1 }}"
{%- endmacro %}

{% macro font(points, bold) %}Arial,{{ points }},-1,5,{{ 75 if bold else 50 }},0,0,0,0,0{% endmacro %}

{% macro label(id, text, x, y, width, height, points, bold=false) %}
{# Alignments 1 and 32 are left and top. #}
<LayoutItem {{ item(65641, id, x, y, width, height) }} labelText="{{ text }}" htmlState="0"
    halign="1" valign="32" marginX="0" marginY="0" background="false" frame="false">
  <LabelFont description="{{ font(points, bold) }}" style=""/>
  <FontColor red="29" green="35" blue="41" alpha="255"/>
</LayoutItem>
{% endmacro %}

{% macro layout(atlas, bounds, crs) %}
<Layout name="{{ atlas.name }}" units="mm" printResolution="200">
  <PageCollection>
    <LayoutItem {{ item(65638, "page", 0, 0, 297, 210) }} background="true"/>
  </PageCollection>
  {{ label("title", atlas.heading, 10, 8, 277, 10, 18, true) }}
  <LayoutItem {{ item(65639, "map", 10, 20, 192, 172) }} frame="true" background="true"
      outlineWidthM="0.2,mm" keepLayerSet="true" mapRotation="0" drawCanvasItems="false">
    <BackgroundColor red="255" green="255" blue="255" alpha="255"/>
    <Extent xmin="{{ bounds[0] }}" xmax="{{ bounds[2] }}" ymin="{{ bounds[1] }}"
        ymax="{{ bounds[1] + (bounds[2] - bounds[0]) * 172 / 192 }}"/>
    <crs>{{ crs }}</crs>
    <LayerSet>
      {% for entry in atlas.drawn %}
      <Layer name="{{ entry.title }}" provider="{{ entry.provider }}">{{ entry.id }}</Layer>
      {% endfor %}
    </LayerSet>
    {# Scaling mode 2 fits the feature, with a margin. #}
    <AtlasMap atlasDriven="1" scalingMode="2" margin="0.3"/>
  </LayoutItem>
  {{ label("text", atlas.text, 207, 20, 80, 88, 8) }}
  <LayoutItem {{ item(65642, "legend", 207, 109, 80, 84) }} map_uuid="{gisplan-map}" title=""
      legendFilterByMap="1" resizeToContents="0" boxSpace="0" symbolWidth="6" symbolHeight="2.6"
      columnCount="1" background="false" frame="false">
    <styles>
      {% for name, above, bold in (("subgroup", 2, true), ("symbolLabel", 0, false), ("symbol", 0.9, false)) %}
      <style name="{{ name }}" marginTop="{{ above }}" marginLeft="{{ 2 if name == 'symbolLabel' else 0 }}">
        <styleFont description="{{ font(7, bold) }}" style=""/>
      </style>
      {% endfor %}
    </styles>
    <layer-tree-group>
      {% for entry in atlas.drawn if not entry.group %}
      <layer-tree-layer id="{{ entry.id }}" name="{{ entry.title }}" checked="Qt::Checked">
        {% if entry.provider == "gdal" %}
        {# Its first two entries are the band's name and the class that is not drawn. #}
        <customproperties>
          <property key="legend/node-order" value="{{ range(2, entry.layer.steps | length + 2) | join(',') }}"/>
          <property key="legend/title-label" value="{{ atlas.raster_title }}"/>
        </customproperties>
        {% endif %}
      </layer-tree-layer>
      {% endfor %}
    </layer-tree-group>
  </LayoutItem>
  {# Size mode 1 picks a round length between the two widths. #}
  <LayoutItem {{ item(65646, "scale", 10, 194, 60, 11) }} mapUuid="{gisplan-map}" style="Line Ticks Up"
      unitType="meters" unitLabel="m" numMapUnitsPerScaleBarUnit="1" numSegments="1" numSegmentsLeft="0"
      segmentSizeMode="1" minBarWidth="20" maxBarWidth="45" height="1.5" labelBarSpace="1"
      background="false" frame="false">
    <text-style fontSize="7" fontSizeUnit="Point" textOpacity="1" textColor="29,35,41,255"/>
  </LayoutItem>
  {{ label("footer", atlas.footer, 75, 194, 212, 12, 7) }}
  <Atlas enabled="1" coverageLayer="{{ atlas.coverage.id }}" coverageLayerProvider="ogr" hideCoverage="0"
      pageNameExpression="&quot;{{ atlas.field }}&quot;" filenamePattern="@atlas_pagename"
      sortFeatures="1" sortKey="{{ atlas.field }}" sortAscending="1" filterFeatures="0"/>
</Layout>
{% endmacro %}
