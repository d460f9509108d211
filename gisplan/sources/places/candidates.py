"""Read the works that a planner has drawn, each with its cost."""

# Each kind, and the figures that it takes. A wall or a dike needs one of its two.
CANDIDATE_KINDS = {
    "wall": ("height_m", "crest_m"),
    "dike": ("height_m", "crest_m"),
    "pump": ("flow_m3_s",),
    "basin": ("depth_m",),
    "raised_road": ("height_m",),
    "raised_homes": ("height_m",),
    "shelter": ("capacity",),
}
CANDIDATE_FIELDS = {
    "kind": str,
    "name": str,
    "cost": float,
    "height_m": float,
    "crest_m": float,
    "depth_m": float,
    "flow_m3_s": float,
    "capacity": int,
    "upkeep": float,
    "life_y": int,
}
