"""What the solver is given for one storm. Start at `basins`, which gathers the rest."""
