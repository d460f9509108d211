"""Many storms: exposure, access, deadlines, the evacuation plan and investments."""
