"""The two games, `flood` and `radiation`, and the dice and order log that they share."""
