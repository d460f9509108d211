"""Every open source that `build` may use. Those that give the same thing are listed best first."""

import json
from typing import Any
from urllib.parse import quote

from gisplan.language.message import Message, message
from gisplan.sources.downloads import copernicus, ghsl, nominatim, overpass, overture, rainfall
from gisplan.sources.downloads.rasters import Tiled, read_gedtm, read_rivers, read_worldcover
from gisplan.sources.downloads.transfer import Service, Transfer, UnavailableError
from gisplan.sources.geometry.crs import Bounds
from gisplan.sources.osm import CREDIT as OSM_CREDIT

JRC = "https://jeodpp.jrc.ec.europa.eu/ftp/jrc-opendata"
USA = (-125, 24.4, -66.9, 49.4), (-180, 51, -129.9, 71.5), (-160.5, 18.8, -154.7, 22.4)
USA_ISLANDS = (-68, 17.6, -64.5, 18.6), (144.6, 13.2, 146.1, 15.4), (-171, -14.5, -169.3, -14)
# Unless told otherwise, 3DEP fills the gaps in its lidar from models of 10 m and coarser.
LIDAR_ONLY = json.dumps(
    {
        "mosaicMethod": "esriMosaicAttribute",
        "sortField": "LowPS",
        "sortValue": 0,
        "where": "LowPS<5",
    }
)
WCS = "service=WCS&version=2.0.1&request=GetCoverage&format=image/tiff&coverageId="

# fmt: off
CATALOGUE = {
    "nominatim": Service(
        "Nominatim", "area", "GISPLAN_NOMINATIM_URL", "https://nominatim.openstreetmap.org",
        "ODbL", OSM_CREDIT, nominatim.find_place,
    ),
    "overpass": Service(
        "Overpass", "osm", "GISPLAN_OVERPASS_URL", "https://overpass-api.de/api",
        "ODbL", OSM_CREDIT, overpass.download_osm,
        silence_s=overpass.QUERY_S + 30, busy_wait_s=30,
    ),
    "geofabrik": Service(
        "Geofabrik", "osm", "GISPLAN_GEOFABRIK_URL", "https://download.geofabrik.de",
        "ODbL", OSM_CREDIT, overpass.name_extract,
    ),
    "ahn": Service(
        "AHN", "dem", "GISPLAN_AHN_URL", "https://service.pdok.nl/rws/ahn/wcs/v1_0",
        "CC0", "Actueel Hoogtebestand Nederland, through PDOK",
        Tiled(
            "EPSG:28992",
            WCS + "dtm_05m&subset=x({west},{east})&subset=y({south},{north})"
            "&scalesize=x({columns}),y({rows})",
        ),
        covers=((3.3, 50.74, 7.23, 53.56),),
    ),
    "england": Service(
        "Environment Agency lidar", "dem", "GISPLAN_ENGLAND_URL",
        "https://environment.data.gov.uk/spatialdata/lidar-composite-digital-terrain-model-dtm-1m/wcs",
        "Open Government Licence v3.0",
        "LIDAR Composite DTM © Environment Agency copyright and/or database right 2022",
        Tiled(
            "EPSG:27700",
            WCS + "13787b9a-26a4-4775-8523-806d13af58fc__Lidar_Composite_Elevation_DTM_1m"
            "&subset=E({west},{east})&subset=N({south},{north})&scalefactor={per_metre}",
        ),
        covers=((-6.45, 49.85, -2, 55.82), (-2, 50.5, 1, 55.82), (1, 51, 1.8, 53)),
    ),
    "france": Service(
        "IGN LiDAR HD", "dem", "GISPLAN_FRANCE_URL", "https://data.geopf.fr/wms-r/wms",
        "Licence Ouverte Etalab 2.0", "MNT LiDAR HD, IGN",
        Tiled(
            "EPSG:2154",
            "SERVICE=WMS&VERSION=1.3.0&REQUEST=GetMap&STYLES=&FORMAT=image/geotiff&CRS=EPSG:2154"
            "&LAYERS=IGNF_LIDAR-HD_MNT_ELEVATION.ELEVATIONGRIDCOVERAGE.LAMB93"
            "&BBOX={west},{south},{east},{north}&WIDTH={columns}&HEIGHT={rows}",
        ),
        covers=((-5.2, 42.3, 8.25, 49.8), (0, 49.8, 4.95, 50.5), (1.5, 50.5, 3.3, 51.1),
                (8.5, 41.3, 9.6, 43.05)),
    ),
    "3dep": Service(
        "USGS 3DEP", "dem", "GISPLAN_3DEP_URL",
        "https://elevation.nationalmap.gov/arcgis/rest/services/3DEPElevation/ImageServer/exportImage",
        "public domain", "3D Elevation Program, U.S. Geological Survey",
        Tiled(
            None,
            "bbox={west},{south},{east},{north}&bboxSR={epsg}&imageSR={epsg}&size={columns},{rows}"
            "&format=tiff&pixelType=F32&noData=-9999&f=image&mosaicRule=" + quote(LIDAR_ONLY),
        ),
        covers=(*USA, *USA_ISLANDS),
    ),
    "gedtm30": Service(
        "GEDTM30", "dem", "GISPLAN_GEDTM_URL",
        "https://s3.opengeohub.org/global/dtm/v1.2/gedtm_rf_m_30m_s_20060101_20151231_go_epsg.4326.3855_v1.2.tif",
        "CC BY 4.0", "GEDTM30 v1.2, Ho and Hengl, OpenGeoHub", read_gedtm,
    ),
    "glo30": Service(
        "Copernicus GLO-30", "dem", "GISPLAN_DEM_URL", "https://copernicus-dem-30m.s3.amazonaws.com",
        "Copernicus WorldDEM-30",
        # The licence prescribes both sentences, word for word.
        "produced using Copernicus WorldDEM-30 © DLR e.V. 2010-2014 and © Airbus Defence and "
        "Space GmbH 2014-2018 provided under COPERNICUS by the European Union and ESA; all rights "
        "reserved. The organisations in charge of the Copernicus programme by law or by "
        "delegation do not incur any liability for any use of the Copernicus WorldDEM-30",
        copernicus.read_glo30,
    ),
    "worldcover": Service(
        "ESA WorldCover", "land_cover", "GISPLAN_WORLDCOVER_URL",
        "https://esa-worldcover.s3.eu-central-1.amazonaws.com", "CC BY 4.0",
        "© ESA WorldCover project 2021 / Contains modified Copernicus Sentinel data (2021) "
        "processed by ESA WorldCover consortium",
        read_worldcover,
    ),
    "overture": Service(
        "Overture Maps", "buildings", "GISPLAN_OVERTURE_URL", "https://stac.overturemaps.org",
        "ODbL",
        "© OpenStreetMap contributors, Overture Maps Foundation, with buildings from Microsoft, "
        "Google Open Buildings and Esri Community Maps contributors",
        overture.read_overture,
    ),
    "ghs_pop": Service(
        "GHSL", "population", "GISPLAN_POPULATION_URL", f"{JRC}/GHSL", "CC BY 4.0",
        "GHS-POP R2023A, epoch 2025, European Commission Joint Research Centre",
        ghsl.download_population,
    ),
    "ghs_built_h": Service(
        "GHS-BUILT-H", "heights", "GISPLAN_POPULATION_URL", f"{JRC}/GHSL", "CC BY 4.0",
        "GHS-BUILT-H R2023A, European Commission Joint Research Centre", ghsl.read_heights,
    ),
    "atlas14": Service(
        "NOAA Atlas 14", "idf", "GISPLAN_ATLAS14_URL",
        "https://hdsc.nws.noaa.gov/cgi-bin/new/fe_text_mean.csv",
        "public domain", "NOAA Atlas 14, National Weather Service", rainfall.read_atlas14,
        covers=(*USA, *USA_ISLANDS),
    ),
    "pxr4": Service(
        "PXR-4", "idf", "GISPLAN_PXR_URL",
        "https://zenodo.org/api/records/3351812/files/pxr4-2.1.0.nc/content", "ODbL",
        "PXR-4 v2.1.0, Courty, Wilby, Hillier and Slater (2019), generated using Copernicus "
        "Climate Change Service information 2019",
        rainfall.read_pxr4,
    ),
    "jrc": Service(
        "JRC", "rivers", "GISPLAN_RIVERS_URL", f"{JRC}/CEMS-GLOFAS/flood_hazard", "CC BY 4.0",
        "Global river flood hazard maps © European Union, Copernicus Emergency Management Service",
        read_rivers,
    ),
}
# fmt: on


def offering(what: str, bounds: Bounds | None = None) -> dict[str, Service]:
    """The sources of one input that may cover a box, best first."""
    found = {key: each for key, each in CATALOGUE.items() if each.gives == what}
    return {key: each for key, each in found.items() if not bounds or each.reaches(bounds)}


def fetch(key: str, *arguments: Any) -> Any:
    """What a source's reader returns, which is None where it has nothing."""
    return CATALOGUE[key].read(Transfer(CATALOGUE[key]), *arguments)


def attempt(key: str, remarks: list[Message], *arguments: Any) -> Any:
    """`fetch`, for a source that a district can do without. `remarks` gets why it gave nothing."""
    service = CATALOGUE[key]
    try:
        found = None if service.off else fetch(key, *arguments)
    except UnavailableError as error:
        remarks.append(remark("failed", service, error.cause))
        return None
    if found is None:
        remarks.append(remark("off" if service.off else "empty", service))
    return found


def remark(why: str, service: Service, cause: str = "") -> Message:
    """Why a source was not used."""
    return message(f"open.{why}", source=service.name, variable=service.variable, cause=cause)
