"""What both games share: dice and the order log."""
