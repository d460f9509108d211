"""What QGIS registers: the plugin, its algorithms and its one setting."""

import json
from pathlib import Path
from typing import Any

from processing.core.ProcessingConfig import ProcessingConfig, Setting
from qgis.core import QgsApplication, QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from .algorithm import Algorithm
from .loading import Loader
from .program import SETTING

FOLDER = Path(__file__).parent


class Provider(QgsProcessingProvider):
    def __init__(self, iface: Any) -> None:
        super().__init__()
        self.described = json.loads((FOLDER / "commands.json").read_text("utf-8"))
        self.loader = Loader(iface)

    def id(self) -> str:
        return "gisplan"

    def name(self) -> str:
        return "gisplan"

    def icon(self) -> Any:
        return QIcon(str(FOLDER / "icon.svg"))

    def load(self) -> bool:
        ProcessingConfig.settingIcons[self.name()] = self.icon()
        label = "Path of the gisplan program (blank: look for it)"
        # A setting of the type FILE would refuse to be blank.
        ProcessingConfig.addSetting(Setting(self.name(), SETTING, label, ""))
        ProcessingConfig.readSettings()
        self.refreshAlgorithms()
        return True

    def unload(self) -> None:
        ProcessingConfig.removeSetting(SETTING)

    def loadAlgorithms(self) -> None:
        for command in self.described["commands"]:
            self.addAlgorithm(Algorithm(command, self.described["program"], self.loader))


class Plugin:
    def __init__(self, iface: Any) -> None:
        self.iface = iface
        self.provider: Any = None

    def initProcessing(self) -> None:
        """`qgis_process` calls this alone."""
        if self.provider is None:
            self.provider = Provider(self.iface)
            QgsApplication.processingRegistry().addProvider(self.provider)

    def initGui(self) -> None:
        self.initProcessing()

    def unload(self) -> None:
        QgsApplication.processingRegistry().removeProvider("gisplan")
        self.provider = None
