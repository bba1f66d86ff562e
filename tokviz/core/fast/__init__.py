"""The engine's exact IDs, sooner: long texts are cut where no token can join."""
