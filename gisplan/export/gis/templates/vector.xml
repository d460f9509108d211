{# The parts of a vector layer that a stored style and a project have in common. #}

{% macro options(values) %}
<Option type="Map">
  {% for name, value in values.items() %}
  <Option type="QString" name="{{ name }}" value="{{ value }}"/>
  {% endfor %}
</Option>
{% endmacro %}

{% macro draw(symbol, number) %}
{% if symbol is fill %}
<symbol type="fill" name="{{ number }}" alpha="1" clip_to_extent="1">
  <layer class="SimpleFill" enabled="1" pass="{{ number }}">
    {{ options({
      "color": symbol.colour | rgba, "style": "b_diagonal" if symbol.hatched else "solid",
      "outline_color": symbol.outline | rgba, "outline_width": symbol.outline_mm,
      "outline_width_unit": "MM", "outline_style": "solid", "joinstyle": "round",
    }) }}
  </layer>
</symbol>
{% elif symbol is line %}
<symbol type="line" name="{{ number }}" alpha="1" clip_to_extent="1">
  <layer class="SimpleLine" enabled="1" pass="{{ number }}">
    {{ options({
      "line_color": symbol.colour | rgba, "line_width": symbol.width_mm, "line_width_unit": "MM",
      "line_style": "dash" if symbol.dashed else "solid", "joinstyle": "round",
      "capstyle": "flat" if symbol.dashed else "round",
    }) }}
  </layer>
</symbol>
{% else %}
<symbol type="marker" name="{{ number }}" alpha="1" clip_to_extent="1">
  <layer class="SimpleMarker" enabled="1" pass="{{ number }}">
    {{ options({
      "name": symbol.shape, "color": symbol.colour | rgba, "size": symbol.size_mm,
      "size_unit": "MM", "outline_color": symbol.outline | rgba, "outline_width": 0.3,
      "outline_width_unit": "MM", "offset": symbol.offset_mm | join(","), "offset_unit": "MM",
    }) }}
  </layer>
</symbol>
{% endif %}
{% endmacro %}

{% macro labelling(labels, symbol) %}
{# Qt 6 has another scale of weights, on which 75 is thin, so the style is named too. #}
<labeling type="simple">
  <settings>
    <text-style fieldName="{{ labels.expression }}" isExpression="1" allowHtml="0"
        fontSize="{{ labels.size_pt }}" fontSizeUnit="Point" textOpacity="1"
        fontWeight="{{ 75 if labels.bold else 50 }}"
        namedStyle="{{ 'Bold' if labels.bold else 'Regular' }}" textColor="{{ labels.colour | rgba }}">
      <text-buffer bufferDraw="1" bufferSize="0.7" bufferSizeUnits="MM" bufferOpacity="0.85"
          bufferColor="255,255,255,255" bufferJoinStyle="128"/>
    </text-style>
    <text-format multilineAlign="1"/>
    {# Placements: 1 over the centre, 3 curved along the line, 6 around the point. #}
    <placement placement="{{ 1 if symbol is fill else 3 if symbol is line else 6 }}"
        placementFlags="9" quadOffset="4" dist="{{ 0 if symbol is fill or symbol is line else 0.5 }}"
        distUnits="MM" offsetType="1" offsetUnits="MM" xOffset="0" yOffset="{{ -labels.raised_mm }}"
        priority="{{ 3 if symbol is fill else 6 }}"
        maxCurvedCharAngleIn="25" maxCurvedCharAngleOut="-25"/>
    <rendering drawLabels="1" mergeLines="1" obstacle="0" scaleMin="0"
        scaleVisibility="{{ 1 if labels.from_scale else 0 }}" scaleMax="{{ labels.from_scale }}"/>
  </settings>
</labeling>
{% endmacro %}

{% macro form(layer, words) %}
<fieldConfiguration>
  {% for name in ["fid"] + layer.attributes %}
  {% set field = layer.form.get(name) %}
  <field name="{{ name }}">
    {% if field and field.choices %}
    <editWidget type="ValueMap">
      <config><Option type="Map"><Option type="List" name="map">
        {% if not field.default %}
        {# This is how QGIS spells null in a list. #}
        {{ options({"—": "{2839923C-8B7D-419E-B84B-CA2FE9B80EC7}"}) }}
        {% endif %}
        {% for value, label in field.choices.items() %}
        {{ options({(label if label is string else words(label)): value}) }}
        {% endfor %}
      </Option></Option></config>
    </editWidget>
    {% else %}
    <editWidget type="{{ 'TextEdit' if field else 'Hidden' }}"><config/></editWidget>
    {% endif %}
  </field>
  {% endfor %}
</fieldConfiguration>
<defaults>
  {% for name, field in layer.form.items() if field.default %}
  <default field="{{ name }}" expression="'{{ field.default }}'" applyOnUpdate="0"/>
  {% endfor %}
</defaults>
<constraints>
  {# 4 is a constraint by expression, and strength 1 refuses the feature. #}
  {% for name, field in layer.form.items() if field.checks %}
  <constraint field="{{ name }}" constraints="4" exp_strength="1"/>
  {% endfor %}
</constraints>
<constraintExpressions>
  {% for name, field in layer.form.items() if field.checks %}
  <constraint field="{{ name }}" exp="({{ field.checks | map('first') | join(') AND (') }})"
      desc="{% for rule in field.checks | map('last') | unique(attribute='key') %}{{ words(rule) }} {% endfor %}"/>
  {% endfor %}
</constraintExpressions>
{% endmacro %}

{% macro style(layer, words) %}
{% if layer.timed %}
{# Mode 2: the start and the end are in separate fields. #}
<temporal enabled="1" mode="2" startField="start" endField="end" limitMode="0" accumulate="0"/>
{% endif %}
<renderer-v2 type="RuleRenderer" symbollevels="1">
  <rules key="classes">
    {% for class in layer.style.classes %}
    <rule key="class{{ loop.index0 }}" symbol="{{ loop.index0 }}" filter="{{ class.where }}"
        scalemaxdenom="{{ class.from_scale }}"
        label="{{ class.label if class.label is string else words(class.label) }}"/>
    {% endfor %}
  </rules>
  <symbols>
    {% for class in layer.style.classes %}
    {{ draw(class.symbol, loop.index0) }}
    {% endfor %}
  </symbols>
</renderer-v2>
{% if layer.style.labels %}
{{ labelling(layer.style.labels, layer.style.classes[0].symbol) }}
{% endif %}
<aliases>
  {% for field, alias in layer.aliases(words).items() %}
  <alias field="{{ field }}" name="{{ alias }}"/>
  {% endfor %}
</aliases>
{% if layer.form %}
{{ form(layer, words) }}
{% endif %}
{% endmacro %}
